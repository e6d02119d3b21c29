// Just enough of C and of stencil files to colour them, and to see where a loop ends.

const KEYWORDS = new Set(("_Bool bool break case char const continue default do double else enum " +
  "extern float for goto if inline int long register restrict return short signed sizeof static " +
  "struct switch typedef union unsigned void volatile while").split(" "));
const TOKEN = new RegExp([
  /(?<comment>\/\*[^]*?(?:\*\/|$)|\/\/(?:\\\n|[^\n])*)/,
  /(?<directive>#(?:\\\n|\/(?![*/])|[^\n/])*)/,
  /(?<literal>"(?:\\[^]|[^"\\\n])*"|'(?:\\[^]|[^'\\\n])*'|\.?\d[\w.]*)/,
  /\w+|[ \t]+|[^]/,
].map((part) => part.source).join("|"), "gu");

const STENCIL_TOKEN = new RegExp([
  /(?<comment>#[^\n]*)/,
  /(?<keyword>\b(?:grid|field|param|boundary|f32|f64)\b)/,
  /(?<literal>\.?\d[\w.]*)/,
  /\w+|[ \t]+|[^]/,
].map((part) => part.source).join("|"), "gu");

// The tokens of each line. Lines end where the compiler's do, so U+2028 ends none.
function tokenise(text, isStencil) {
  const lines = [[]];
  const plain = text.replace(/^\ufeff/, "").replace(/\r\n?/g, "\n").replace(/\n$/, "");
  for (const { 0: token, groups } of plain.matchAll(isStencil ? STENCIL_TOKEN : TOKEN)) {
    const kind = !isStencil && KEYWORDS.has(token) ? "keyword" :
      Object.keys(groups).find((name) => groups[name]);
    token.split("\n").forEach((piece, i) => {
      if (i > 0) {
        lines.push([]);
      }
      lines.at(-1).push({ text: piece, kind });
    });
  }
  return lines;
}

// The last line of the statement that starts on line `first`, or `first` if a macro hides it.
function lastLineOf(lines, first) {
  let depth = 0;
  for (let line = first; line <= lines.length; line++) {
    for (const { text } of lines[line - 1].filter(({ kind }) => !kind)) {
      depth += ["(", "{"].includes(text) - [")", "}"].includes(text);
      if (depth < 0) {
        return first;
      }
      if (depth === 0 && (text === ";" || text === "}")) {
        return line;
      }
    }
  }
  return first;
}

// The same in a stencil file, where a statement lasts until the next one starts.
function lastStencilLineOf(lines, first) {
  let last = first;
  for (let line = first + 1; line <= lines.length; line++) {
    const code = lines[line - 1].map(({ text, kind }) => (kind === "comment" ? "" : text)).join("");
    if (/^\s*\w+(\s+\w|\s*(=(?!=)|<-))/.test(code)) {
      break;
    }
    last = code.trim() ? line : last;
  }
  return last;
}

// The first of the directives that stand just above a line.
function firstLineOf(lines, line) {
  const isPragma = (tokens) => tokens?.some(({ text }) => /^#\s*pragma\b/.test(text));
  while (isPragma(lines[line - 2])) {
    line--;
  }
  return line;
}

const colouredCode = (tokens) =>
  html("code", {},
    tokens.map(({ text, kind }) => (kind ? html("span", { class: kind }, text) : text)));


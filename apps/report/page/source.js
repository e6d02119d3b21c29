// Each file, with a card under each loop. What is far from any loop is folded away.

const CONTEXT_LINES = 5;
const LINES_WITHOUT_LOOPS = 40;
const SHORTEST_FOLD = 4;

function drawLine(lines, number, own) {
  const around = own.findLast((loop) => loop.first <= number && number <= loop.last);
  const attributes = around ? { class: "line in-loop", ...ofLoop(around) } : { class: "line" };
  const timed = own.filter((loop) => loop.line === number && loop.seconds > 0);
  const seconds = sum(timed, (loop) => loop.seconds);
  return [
    own.filter((loop) => loop.first === number).map(drawAnchor),
    html("div", { ...attributes, "data-line": number }, colouredCode(lines[number - 1]),
      seconds > 0 &&
        html("b", {}, `${formatSeconds(seconds)} · ${formatShare(shareOfLoops(seconds))}`)),
    own.filter((loop) => loop.last === number).map(drawCard),
  ];
}

function drawAnchor(loop) {
  return html("div", { id: `loop-${loop.number}`, class: "anchor" });
}

function drawLines(text, own, isStencil) {
  const lines = tokenise(text, isStencil);
  for (const loop of own) {
    const line = Math.min(loop.line, lines.length);
    [loop.first, loop.last] = isStencil ? [line, lastStencilLineOf(lines, line)] :
      [firstLineOf(lines, line), lastLineOf(lines, line)];
  }
  const isNear = (number) => own.length === 0 ? number <= LINES_WITHOUT_LOOPS :
    own.some(({ first, last }) =>
      number >= first - CONTEXT_LINES && number <= last + CONTEXT_LINES);
  const parts = [];
  for (let first = 1, end = 1; first <= lines.length; first = end) {
    while (end <= lines.length && isNear(end) === isNear(first)) {
      end++;
    }
    const numbers = Array.from({ length: end - first }, (_, i) => first + i);
    const draw = () => html("div", {}, numbers.map((number) => drawLine(lines, number, own)));
    parts.push(isNear(first) || numbers.length < SHORTEST_FOLD ? draw() :
      button(`Show lines ${first} to ${end - 1}`, ({ target }) => target.replaceWith(draw()),
        { class: "fold" }));
  }
  return parts;
}

function drawSource() {
  const files = run.files.map(({ path, text }, index) => {
    const own = loops.filter((loop) => loop.file === index);
    return html("div", { class: "file" }, html("h3", {}, path),
      text !== null ? drawLines(text, own, /\.stencil$/i.test(path)) : [
        html("p", { class: "hint" },
          "Its text is not shown: the run began from a bundle or a pipe."),
        own.map((loop) => [drawAnchor(loop), drawCard(loop)]),
      ]);
  });
  filled(byId("source"), {},
    files.length > 0 ? files : [html("p", { class: "empty" }, "There is no source to show.")]);
}


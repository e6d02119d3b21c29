// The token cursor, and the top level of a file.
#include "frontend/parser.hpp"

#include <unordered_set>
#include <utility>

namespace pp::compiler::frontend {
namespace {

bool is_keyword(std::string_view word) {
  static const std::unordered_set<std::string_view> keywords = {
      "auto",     "break",    "case",     "char",     "const",    "continue",   "default",
      "do",       "double",   "else",     "enum",     "extern",   "float",      "for",
      "goto",     "if",       "int",      "long",     "register", "return",     "short",
      "signed",   "sizeof",   "static",   "struct",   "switch",   "typedef",    "union",
      "unsigned", "void",     "volatile", "while",    "_Bool",    "_Complex",   "_Alignof",
      "_Generic", "restrict", "inline",   "_Alignas", "_Atomic",  "__restrict", "__attribute__"};
  return keywords.contains(word);
}

std::string describe(const Token& token) {
  switch (token.kind) {
  case TokenKind::End:
    return "the end of the file";
  case TokenKind::PragmaBegin:
    return "a directive";
  case TokenKind::PragmaEnd:
    return "the end of the directive";
  case TokenKind::String:
    return "a string";
  default:
    return token.text == "@" ? "a stray character or an unmatched quote"
                             : cat('\'', token.text.substr(0, 40), '\'');
  }
}

}  // namespace

Parser::Parser(std::span<const Token> tokens, size_t unit)
    : unit_(unit), tokens_(packing_.extract(tokens)) {
  std::vector<SourceError> errors;
  while (peek().kind != TokenKind::End && errors.size() < kMaxErrors) {
    if (const DeferredError error = attempt([&] { parse_external_declaration(); })) {
      errors.push_back(*error);
      if (attempt([&] { skip_statement(); })) {
        break;  // Past unmatched brackets, all else would be a guess.
      }
    }
  }
  if (!errors.empty()) {
    throw SourceError(errors);
  }
}

const FunctionSyntax* Parser::function(const std::string& name) {
  const auto found = top_level_.functions.find(name);
  if (found == top_level_.functions.end()) {
    return nullptr;
  }
  FunctionSyntax& function = found->second;
  if (function.body == nullptr) {
    next_ = function.first_token;
    scopes_.resize(1);
    scopes_.emplace_back();
    for (const Declaration& parameter : function.declaration.type->members) {
      scopes_.back().is_typedef[parameter.name] = false;
    }
    embedded_.clear();
    function_ = &function;
    skipped_ = 0;
    function.body = parse_compound();
  }
  return &function;
}

const Token& Parser::peek(size_t ahead) const {
  return tokens_[std::min(next_ + ahead, tokens_.size() - 1)];
}

const Token& Parser::next() {
  const Token& token = peek();
  next_ += token.kind == TokenKind::End ? 0 : 1;
  return token;
}

bool Parser::at(std::string_view text, size_t ahead) const {
  return peek(ahead).text == text;
}

bool Parser::at_any(std::string_view words, size_t ahead) const {
  return is_among(peek(ahead).text, words);
}

bool Parser::at_identifier(size_t ahead) const {
  return peek(ahead).kind == TokenKind::Word && !is_keyword(peek(ahead).text);
}

bool Parser::accept(std::string_view text) {
  const bool found = at(text);
  next_ += found ? 1 : 0;
  return found;
}

void Parser::expect(std::string_view text) {
  if (!accept(text)) {
    expected(cat('\'', text, '\''));
  }
}

const Token& Parser::expect_identifier() {
  if (!at_identifier()) {
    expected("a name");
  }
  return next();
}

void Parser::expected(std::string_view what) const {
  if (at(":") && at(":", 1)) {
    throw SourceError(peek().position, "'::' is C++, which is not supported; write C");
  }
  throw SourceError(peek().position,
                    cat("syntax error: expected ", what, " but found ", describe(peek())));
}

// Steps over the bracket at the cursor and all that it encloses.
void Parser::skip_brackets() {
  std::vector<const Token*> open;
  do {
    if (at_any("( [ {") || (peek().kind == TokenKind::PragmaBegin && !open.empty())) {
      open.push_back(&next());
    } else if (open.empty()) {
      expected("'('");
    } else if (peek().kind == TokenKind::End) {
      throw SourceError(open.back()->position, cat("syntax error: this '", open.back()->text,
                                                   "' is never closed; add its closing bracket"));
    } else if (open.back()->kind == TokenKind::PragmaBegin && peek().kind == TokenKind::PragmaEnd) {
      next();
      open.pop_back();
    } else if (at_any(") ] }") || peek().kind == TokenKind::PragmaEnd) {
      if (open.back()->kind == TokenKind::PragmaBegin) {
        expected("a clause");
      }
      const std::string& opener = open.back()->text;
      expect(opener == "(" ? ")" : opener == "[" ? "]" : "}");
      open.pop_back();
    } else {
      next();
    }
  } while (!open.empty());
}

// Steps over a directive, or over a statement or a declaration that did not parse.
void Parser::skip_statement() {
  if (peek().kind == TokenKind::PragmaBegin) {
    while (peek().kind != TokenKind::End && next().kind != TokenKind::PragmaEnd) {
    }
    return;
  }
  const bool is_do = at("do");
  for (bool is_first = true; peek().kind != TokenKind::End && (is_first || !at("}"));
       is_first = false) {
    const bool is_block = at("{") && (is_first || tokens_[next_ - 1].text != "=");
    const bool ends = at(";") || at("}") || is_block;
    if (at_any("( [ {")) {
      skip_brackets();
    } else {
      next();
    }
    if (ends && !at("else") && !(is_do && at("while"))) {
      return;
    }
  }
}

void Parser::parse_external_declaration() {
  if (accept(";")) {
    return;
  }
  if (peek().kind == TokenKind::PragmaBegin) {
    parse_file_scope_directive();
    return;
  }
  if (at("_Static_assert")) {
    top_level_.assertions.push_back(parse_static_assert());
    return;
  }
  if ((at_any("template namespace class using") && !at_typedef_name(0)) ||
      (at("extern") && peek(1).kind == TokenKind::String)) {
    throw SourceError(peek().position, cat("this use of '", peek().text,
                                           "' is C++, which is not supported; write C"));
  }
  if (at_any("__global__ __device__ __host__ __constant__ __kernel")) {
    throw SourceError(peek().position,
                      cat('\'', peek().text,
                          "' marks CUDA or OpenCL code, which is not supported; write the loops "
                          "that its grid stands for, under '#pragma omp parallel for'"));
  }
  // C89 lets a function's type default to int, but nothing else starts without one.
  if (!at_declaration() && !(at_identifier() && at("(", 1))) {
    expected("a declaration");
  }
  const Specifiers specifiers = parse_specifiers();
  const Declaration first = at(";") ? Declaration{} : parse_declarator(specifiers);
  if (first.type != nullptr && first.type->form == TypeForm::Function && !first.name.empty()) {
    const auto& parameters = first.type->members;
    const bool is_old_style = !parameters.empty() && parameters[0].type == nullptr;
    if (at("{") || (is_old_style && at_declaration())) {
      parse_definition(first);
      return;
    }
  }
  std::vector<Declaration> declarations;
  finish_declaration(specifiers, first, declarations);
  for (const Declaration& declaration : declarations) {
    add_global(declaration);
  }
}

void Parser::add_global(const Declaration& declaration) {
  if (declaration.name.empty()) {
    return;
  }
  const auto [entry, is_new] = top_level_.declarations.emplace(declaration.name, declaration);
  Declaration& known = entry->second;
  if (is_new || known.storage == Storage::Typedef) {  // `typedef T T;` repeats a type.
    return;
  }
  if (known.storage == Storage::Enumerator || declaration.storage == Storage::Enumerator ||
      (known.initializer != nullptr && declaration.initializer != nullptr)) {
    throw SourceError(declaration.position,
                      cat('\'', declaration.name, "' is defined twice; rename or remove one"));
  }
  const bool is_static = known.storage == Storage::Static;
  if (rank_of(declaration) >= rank_of(known)) {
    known = declaration;
  }
  known.storage = is_static ? Storage::Static : known.storage;
}

void Parser::parse_definition(Declaration declaration) {
  // In the old style, the parameters' types follow their names, and default to int.
  TypeSyntax type = *declaration.type;
  while (!at("{")) {
    if (!at_declaration()) {
      expected("'{'");
    }
    for (const Declaration& typed : parse_declarations()->declarations) {
      const auto parameter = std::ranges::find(type.members, typed.name, &Declaration::name);
      if (parameter == type.members.end()) {
        throw SourceError(typed.position, cat('\'', typed.name,
                                              "' is not a parameter; add it to the list of names"));
      }
      *parameter = typed;
    }
  }
  for (Declaration& parameter : type.members) {
    parameter.type = parameter.type != nullptr ? parameter.type : add({});
  }
  declaration.type = add(std::move(type));
  for (const Declaration& enumerator : std::exchange(embedded_, {})) {
    add_global(enumerator);
  }

  FunctionSyntax function{.declaration = declaration, .unit = unit_, .first_token = next_};
  skip_brackets();
  for (size_t i = function.first_token; i < next_; i++) {
    function.has_directives |= tokens_[i].kind == TokenKind::PragmaBegin;
  }
  const auto prototype = top_level_.declarations.find(declaration.name);
  if (prototype != top_level_.declarations.end() && prototype->second.storage == Storage::Static) {
    function.declaration.storage = Storage::Static;
  }
  if (!top_level_.functions.emplace(declaration.name, std::move(function)).second) {
    throw SourceError(declaration.position,
                      cat('\'', declaration.name, "' is defined twice; rename or remove one"));
  }
  top_level_.function_order.push_back(declaration.name);
}

}  // namespace pp::compiler::frontend

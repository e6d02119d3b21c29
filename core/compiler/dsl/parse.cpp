// No statement starts with an operator, a bracket or a lone name. So an expression simply goes on
// for as long as it can, over any number of lines.
#include "dsl/parse.hpp"

#include <charconv>

#include "dsl/errors.hpp"
#include "dsl/limits.hpp"
#include "support/provenance.hpp"

namespace pp::compiler::dsl {
namespace {

using frontend::is_among;
using frontend::NestingGuard;
using frontend::Token;
using frontend::TokenKind;

struct Operator {
  std::string_view text;
  Op op;
  int precedence;
};

constexpr Operator kOperators[] = {
    {"||", Op::Or, 1},       {"&&", Op::And, 2},          {"==", Op::Equal, 3},
    {"!=", Op::NotEqual, 3}, {"<", Op::Less, 4},          {"<=", Op::LessEqual, 4},
    {">", Op::Greater, 4},   {">=", Op::GreaterEqual, 4}, {"+", Op::Add, 5},
    {"-", Op::Subtract, 5},  {"*", Op::Multiply, 6},      {"/", Op::Divide, 6}};

// Habits from other languages, by the token that shows them.
constexpr std::pair<std::string_view, std::string_view> kHabits[] = {
    {"^ **", "write a power as pow(x, y), or as a product"},
    {"%", "write a remainder as fmod(x, y)"},
    {"// /*", "a comment starts with #"},
    {";", "a statement ends with its line"},
    {"& |", "join conditions with && or ||"},
    {"+= -= *= /= :=", "define a stage with =, and update a field with <-"}};

constexpr std::string_view kStatementForms =
    "a line is 'grid', 'field', 'param', a stage such as 'lap = ...', or an update such as "
    "'u <- ...'";

class Parser {
 public:
  explicit Parser(const std::vector<Token>& tokens) : tokens_(tokens) {}

  Syntax run() {
    Errors errors;
    while (!is_at_end()) {
      const size_t first = at_;
      if (!errors.attempt([&] { parse_statement(); })) {
        at_ = std::max(at_, first + 1);
        while (!is_at_end() && !is_at_next_statement()) {
          at_++;
        }
      }
    }
    errors.throw_any();
    if (syntax_.rank == 0) {
      throw SourceError(tokens_[0].position,
                        "the file does not say how many dimensions it has; start it with "
                        "'grid 1', 'grid 2' or 'grid 3'");
    }
    return std::move(syntax_);
  }

 private:
  const Token& peek(size_t ahead = 0) const {
    return tokens_[std::min(at_ + ahead, tokens_.size() - 1)];
  }

  bool is_at_end() const { return peek().kind == TokenKind::End; }

  bool starts_line() const {
    return at_ == 0 || tokens_[at_ - 1].position.line != peek().position.line;
  }

  bool is_at_next_statement() const {
    const Token& second = peek(1);
    const bool is_declaration = is_among(peek().text, "grid field param") &&
                                second.position.line == peek().position.line &&
                                second.kind != TokenKind::Punctuator;
    return starts_line() && peek().kind == TokenKind::Word &&
           (is_declaration || is_among(second.text, "= <-"));
  }

  bool has_more() const { return !is_at_end() && !is_at_next_statement(); }

  bool accept(std::string_view text) {
    const bool is_there = peek().text == text && has_more();
    at_ += is_there ? 1 : 0;
    return is_there;
  }

  // Points at the next token, or just past the last one if the statement has ended.
  SourceError expected(std::string_view what, std::string_view remedy) const {
    if (!has_more()) {
      Position end = tokens_[at_ - 1].position;
      end.column += static_cast<uint32_t>(tokens_[at_ - 1].text.size());
      return {end, cat("expected ", what, " before the end of the line; ", remedy)};
    }
    for (const auto& [texts, advice] : kHabits) {
      remedy = is_among(peek().text, texts) ? advice : remedy;
    }
    return {peek().position,
            cat("expected ", what, ", but found ", quote(peek().text), "; ", remedy)};
  }

  void require(std::string_view text, std::string_view remedy) {
    if (!accept(text)) {
      throw expected(quote(text), remedy);
    }
  }

  const Token& take(TokenKind kind, std::string_view what, std::string_view remedy) {
    if (peek().kind != kind || !has_more()) {
      throw expected(what, remedy);
    }
    return tokens_[at_++];
  }

  void parse_statement() {
    const Token& first = peek();
    if (first.kind != TokenKind::Word) {
      throw expected("a statement", kStatementForms);
    }
    at_++;
    if (is_among(peek().text, "= <-")) {
      parse_definition(first);
    } else if (first.text == "grid") {
      parse_grid(first);
    } else if (first.text == "field") {
      parse_field();
    } else if (first.text == "param") {
      parse_param();
    } else if (peek().text == "[") {
      throw SourceError(peek().position, cat("a definition is of every cell, so it takes no ",
                                             "offsets; write ", quote(first.text), " alone"));
    } else {
      throw expected("'=' or '<-' after " + quote(first.text), kStatementForms);
    }
  }

  void end_statement(std::string_view remedy) const {
    if (!is_at_end() && !starts_line()) {
      throw expected("the end of the line", remedy);
    }
  }

  void parse_grid(const Token& keyword) {
    constexpr std::string_view kRemedy =
        "write 'grid 1', 'grid 2' or 'grid 3', since the sizes come from the fields";
    if (syntax_.rank != 0) {
      throw with_note({keyword.position, "'grid' is given twice; remove one"}, syntax_.position,
                      "the first is here");
    }
    if (!is_among(peek().text, "1 2 3")) {
      throw expected("the number of dimensions", kRemedy);
    }
    syntax_.rank = tokens_[at_++].text[0] - '0';
    syntax_.position = keyword.position;
    end_statement(kRemedy);
  }

  Node parse_name_and_type(Role role, std::string_view form) {
    const Token& name = take(TokenKind::Word, "a name", form);
    require(":", form);
    const Type type = accept("f32") ? Type::F32 : accept("f64") ? Type::F64 : Type::Void;
    if (type == Type::Void) {
      throw expected("a type", "write f32 for float, or f64 for double");
    }
    return {.role = role, .name = name.text, .position = name.position, .type = type};
  }

  void parse_field() {
    constexpr std::string_view kForm =
        "write one field a line, as 'field u : f32' or 'field u : f32, boundary periodic'";
    Node field = parse_name_and_type(Role::Field, kForm);
    if (accept(",")) {
      require("boundary", kForm);
      const auto* name = std::ranges::find(kBoundaryNames, peek().text);
      if (name == kBoundaryNames.end() || !accept(*name)) {
        throw expected("a boundary", "choose fixed, periodic or mirror");
      }
      field.boundary = static_cast<Boundary>(name - kBoundaryNames.begin());
    }
    end_statement(kForm);
    syntax_.statements.push_back({std::move(field)});
  }

  void parse_param() {
    constexpr std::string_view kForm =
        "write one param a line, as 'param dt : f32' or 'param dt : f32 = 0.1'";
    Statement param{parse_name_and_type(Role::Param, kForm)};
    if (accept("=")) {
      param.value = parse_expression();
    }
    end_statement(kForm);
    syntax_.statements.push_back(std::move(param));
  }

  void parse_definition(const Token& name) {
    const Token& sign = tokens_[at_++];
    // First, since gcc 12 destroys a nested aggregate twice if a later initialiser throws.
    Term value = parse_expression();
    Statement statement{{.role = sign.text == "=" ? Role::Stage : Role::Update,
                         .name = name.text,
                         .position = name.position,
                         .arrow = sign.position},
                        std::move(value)};
    end_statement(peek().text == "<-"  ? "to compare with a negative number, write '< -'"
                  : peek().text == "=" ? "to compare, write =="
                  : peek().text == ")" ? "it closes no '(', so remove it"
                  : peek().text == "," ? "a fraction has a point, as in 0.25"
                                       : "put an operator before it, such as *");
    syntax_.statements.push_back(std::move(statement));
  }

  static void add_operand(Term& term, Term operand) {
    term.depth = std::max(term.depth, operand.depth + 1);
    if (term.depth > frontend::kMaxExpressionDepth) {
      throw SourceError(term.position,
                        cat("an expression is deeper than the limit of ",
                            frontend::kMaxExpressionDepth, " operators; split it into stages"));
    }
    term.operands.push_back(std::move(operand));
  }

  Term parse_expression() {
    const NestingGuard guard(nesting_, frontend::kMaxNesting, peek().position);
    Term condition = parse_binary(0);
    if (peek().text != "?") {
      return condition;
    }
    Term choice{Op::Select, tokens_[at_++].position};
    add_operand(choice, std::move(condition));
    add_operand(choice, parse_expression());
    require(":", "a choice is 'condition ? a : b'");
    add_operand(choice, parse_expression());
    return choice;
  }

  // Takes the operators that bind more tightly than `precedence`.
  Term parse_binary(int precedence) {
    Term left = parse_unary();
    for (;;) {
      const auto* found = std::ranges::find(kOperators, peek().text, &Operator::text);
      if (found == std::end(kOperators) || found->precedence <= precedence) {
        return left;
      }
      Term both{found->op, tokens_[at_++].position};
      add_operand(both, std::move(left));
      add_operand(both, parse_binary(found->precedence));
      left = std::move(both);
    }
  }

  Term parse_unary() {
    if (!is_among(peek().text, "+ - !")) {
      return parse_primary();
    }
    const NestingGuard guard(nesting_, frontend::kMaxNesting, peek().position);
    const Token& sign = tokens_[at_++];
    if (sign.text == "+") {
      return parse_unary();
    }
    Term term{sign.text == "-" ? Op::Negate : Op::Not, sign.position};
    add_operand(term, parse_unary());
    return term;
  }

  Term parse_primary() {
    const Token& first = peek();
    if (first.kind == TokenKind::Number) {
      return parse_number(tokens_[at_++]);
    }
    if (accept("(")) {
      Term inner = parse_expression();
      close_parenthesis(first);
      return inner;
    }
    take(TokenKind::Word, "a value", "write a number, a name or '('");
    Term term{.op = Op::Read, .position = first.position, .name = first.text};
    if (accept("[")) {
      parse_offsets(term);
    } else if (const Token& opening = peek(); accept("(")) {
      term.op = Op::Call;
      do {
        add_operand(term, parse_expression());
      } while (accept(","));
      close_parenthesis(opening);
    }
    return term;
  }

  void close_parenthesis(const Token& opening) {
    if (!accept(")")) {
      throw with_note(expected("')'", peek().text == "<-" && has_more()
                                          ? "to compare with a negative number, write '< -'"
                                          : "close the parenthesis, or add an operator"),
                      opening.position, "it was opened here");
    }
  }

  static Term parse_number(const Token& token) {
    Term term{Op::Constant, token.position};
    const char* const last = token.text.data() + token.text.size();
    const auto [end, error] = std::from_chars(token.text.data(), last, term.number);
    const std::string_view suffix(end, last);
    if (error == std::errc::invalid_argument || !(suffix.empty() || is_among(suffix, "f F"))) {
      throw SourceError(token.position, quote(token.text) + " is not a number; write one such as " +
                                            "2, 0.25 or 1e-3, and a product with *");
    }
    if (error != std::errc()) {
      throw SourceError(token.position, quote(token.text) + " does not fit in f64; rescale it");
    }
    term.type = suffix.empty() ? Type::Void : Type::F32;
    return term;
  }

  void parse_offsets(Term& term) {
    constexpr std::string_view kForm =
        "offsets are whole numbers that count from the cell, as in u[-1,0]";
    do {
      const bool is_negative = !accept("+") && accept("-");
      const std::string& digits = peek().text;
      if (digits.find_first_not_of("0123456789") != std::string::npos) {
        throw expected("an offset", kForm);
      }
      const Position& position = take(TokenKind::Number, "an offset", kForm).position;
      int64_t size = kMaxOffset + 1;
      std::from_chars(digits.data(), digits.data() + digits.size(), size);
      if (size > kMaxOffset) {
        throw SourceError(position, cat("an offset is larger than the limit of ", kMaxOffset,
                                        " cells; give one for each dimension, not a flat one"));
      }
      term.offsets.push_back(is_negative ? -size : size);
    } while (accept(","));
    require("]", kForm);
    if (peek().text == "[") {
      throw SourceError(peek().position,
                        "offsets share one pair of brackets; separate them with commas, as in "
                        "u[-1,0]");
    }
  }

  const std::vector<Token>& tokens_;
  size_t at_ = 0;
  size_t nesting_ = 0;
  Syntax syntax_;
};

}  // namespace

Syntax parse(const std::vector<Token>& tokens) {
  return Parser(tokens).run();
}

}  // namespace pp::compiler::dsl

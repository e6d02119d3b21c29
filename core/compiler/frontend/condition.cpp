#include "frontend/condition.hpp"

#include <array>
#include <limits>

#include "frontend/limits.hpp"
#include "frontend/literal.hpp"
#include "frontend/precedence.hpp"

namespace pp::compiler::frontend {
namespace {

// Arithmetic is done on the bits, where it cannot overflow or trap.
struct Value {
  uint64_t bits = 0;
  bool is_unsigned = false;

  bool is_true() const { return bits != 0; }
  bool is_negative() const { return !is_unsigned && bits > INT64_MAX; }
  uint64_t magnitude() const { return is_negative() ? -bits : bits; }
};

Value truth(bool holds) {
  return {holds ? 1U : 0U, false};
}

// A negative count shifts the other way, and a large one shifts every bit out.
Value shift(Value value, Value count, bool is_left) {
  const uint64_t places = count.magnitude();
  if (is_left != count.is_negative()) {
    return {places < 64 ? value.bits << places : 0, value.is_unsigned};
  }
  const uint64_t sign = value.is_negative() ? UINT64_MAX : 0;
  return {places < 64 ? ((value.bits ^ sign) >> places) ^ sign : sign, value.is_unsigned};
}

// The operands of these have one type.
bool is_less(Value first, Value second) {
  return first.is_negative() != second.is_negative() ? first.is_negative()
                                                     : first.bits < second.bits;
}

uint64_t arithmetic(char op, Value left, Value right) {
  switch (op) {
  case '|':
    return left.bits | right.bits;
  case '^':
    return left.bits ^ right.bits;
  case '&':
    return left.bits & right.bits;
  case '+':
    return left.bits + right.bits;
  case '-':
    return left.bits - right.bits;
  case '*':
    return left.bits * right.bits;
  default:
    break;
  }
  const uint64_t divisor = right.magnitude();
  if (divisor == 0) {
    return 0;  // Only where the value is not used.
  }
  const uint64_t result = op == '/' ? left.magnitude() / divisor : left.magnitude() % divisor;
  return left.is_negative() != (op == '/' && right.is_negative()) ? -result : result;
}

Value combine(std::string_view op, Value left, Value right) {
  if (op == "&&" || op == "||") {
    return truth(op == "&&" ? left.is_true() && right.is_true()
                            : left.is_true() || right.is_true());
  }
  if (op == "<<" || op == ">>") {
    return shift(left, right, op == "<<");
  }
  left.is_unsigned = right.is_unsigned = left.is_unsigned || right.is_unsigned;
  if (op == "==" || op == "!=") {
    return truth((left.bits == right.bits) == (op == "=="));
  }
  if (op == "<" || op == ">=") {
    return truth(is_less(left, right) == (op == "<"));
  }
  if (op == ">" || op == "<=") {
    return truth(is_less(right, left) == (op == ">"));
  }
  return {arithmetic(op[0], left, right), left.is_unsigned};
}

// `is_live` is false in an operand that &&, || or ?: passes over, of which only the type counts.
class Evaluator {
 public:
  Evaluator(const std::vector<Token>& tokens, const Position& directive)
      : tokens_(tokens), directive_(directive) {}

  bool run() {
    const Value value = sequence(true);
    if (next_ < tokens_.size()) {
      fail_expecting("an operator");
    }
    return value.is_true();
  }

 private:
  Value sequence(bool is_live) {
    Value value = conditional(is_live);
    while (accept(",")) {
      value = conditional(is_live);
    }
    return value;
  }

  Value conditional(bool is_live) {
    const Value test = operation(1, is_live);
    if (!accept("?")) {
      return test;
    }
    const NestingGuard guard(depth_, kMaxNesting, directive_);
    const Value if_true = sequence(is_live && test.is_true());
    expect(":");
    const Value if_false = conditional(is_live && !test.is_true());
    return {test.is_true() ? if_true.bits : if_false.bits,
            if_true.is_unsigned || if_false.is_unsigned};
  }

  Value operation(size_t lowest_precedence, bool is_live) {
    Value left = operand(is_live);
    while (precedence_of(peek()) >= lowest_precedence) {
      const std::string_view op = tokens_[next_++].text;
      const bool is_decided = op == (left.is_true() ? "||" : "&&");
      const Value right = operation(precedence_of(op) + 1, is_live && !is_decided);
      if (is_live && is_among(op, "/ %") && !right.is_true()) {
        throw SourceError(directive_,
                          "division by zero in the condition; a name that is no macro counts as 0, "
                          "so define it with -D");
      }
      left = combine(op, left, right);
    }
    return left;
  }

  Value operand(bool is_live) {
    if (!is_among(peek(), "( + - ~ !")) {
      return literal();
    }
    const NestingGuard guard(depth_, kMaxNesting, directive_);
    const char op = tokens_[next_++].text[0];
    if (op == '(') {
      const Value value = sequence(is_live);
      expect(")");
      return value;
    }
    const Value value = operand(is_live);
    if (op == '!') {
      return truth(!value.is_true());
    }
    return {op == '-' ? -value.bits : op == '~' ? ~value.bits : value.bits, value.is_unsigned};
  }

  Value literal() {
    switch (next_ < tokens_.size() ? tokens_[next_].kind : TokenKind::End) {
    case TokenKind::Number: {
      const Expr number = condition_literal(tokens_[next_++].text, directive_);
      return {number->value.u, !is_signed(number->type)};
    }
    case TokenKind::Character:
      return {character_literal(tokens_[next_++].text, directive_)->value.u,
              !std::numeric_limits<char>::is_signed};
    case TokenKind::Word:  // A name that is no macro counts as 0.
      next_++;
      return {};
    default:
      fail_expecting("a value");
    }
  }

  std::string_view peek() const {
    return next_ < tokens_.size() ? tokens_[next_].text : std::string_view();
  }

  bool accept(std::string_view text) {
    const bool is_next = peek() == text;
    next_ += is_next ? 1 : 0;
    return is_next;
  }

  void expect(std::string_view text) {
    if (!accept(text)) {
      fail_expecting(cat('\'', text, '\''));
    }
  }

  [[noreturn]] void fail_expecting(const std::string& what) const {
    if (peek().starts_with('@')) {
      throw SourceError(directive_, "stray character in the condition; type the line again");
    }
    const std::string place =
        peek().empty() ? "at the end of" : cat("before '", peek().substr(0, 40), "' in");
    throw SourceError(directive_, cat("expected ", what, ' ', place, " the condition"));
  }

  const std::vector<Token>& tokens_;
  const Position& directive_;
  size_t next_ = 0;
  size_t depth_ = 0;
};

}  // namespace

bool evaluate_condition(const std::vector<Token>& tokens, const Position& directive) {
  return Evaluator(tokens, directive).run();
}

}  // namespace pp::compiler::frontend

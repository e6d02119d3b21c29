#include "analysis/polynomial.hpp"

#include <algorithm>

#include "ir/build.hpp"
#include "ir/walk.hpp"

namespace pp::compiler {
namespace {

// Multiplying out can grow without bound; a 5-D index with offsets stays below this.
constexpr size_t kMaxTerms = 64;

void add_term(Polynomial& sum, const std::vector<int>& monomial, uint64_t a, uint64_t b) {
  const auto total = static_cast<int64_t>(static_cast<uint64_t>(sum[monomial]) + a * b);
  if (total == 0) {
    sum.erase(monomial);
  } else {
    sum[monomial] = total;
  }
}

Polynomial multiply(const Polynomial& left, const Polynomial& right) {
  Polynomial product;
  for (const auto& [first, a] : left) {
    for (const auto& [second, b] : right) {
      std::vector<int> monomial;
      std::merge(first.begin(), first.end(), second.begin(), second.end(),
                 std::back_inserter(monomial));
      add_term(product, monomial, a, b);
    }
  }
  return product;
}

}  // namespace

Polynomial add_scaled(Polynomial left, const Polynomial& right, int64_t scale) {
  for (const auto& [monomial, coefficient] : right) {
    add_term(left, monomial, coefficient, scale);
  }
  return left;
}

std::optional<int64_t> exact_ratio(const Polynomial& whole, const Polynomial& part) {
  if (whole.empty()) {
    return 0;
  }
  if (part.empty() || whole.begin()->second == INT64_MIN) {
    return std::nullopt;
  }
  const int64_t ratio = whole.begin()->second / part.begin()->second;
  return add_scaled(whole, part, -ratio).empty() ? std::optional(ratio) : std::nullopt;
}

Polynomial Polynomials::factor(const Expr& expr) {
  const auto found = std::find_if(factors_.begin(), factors_.end(),
                                  [&](const Expr& other) { return same(expr, other); });
  const auto number = static_cast<int>(found - factors_.begin());
  if (found == factors_.end()) {
    factors_.push_back(expr);
  }
  return {{{number}, 1}};
}

Polynomial Polynomials::expand(const Expr& expr) {
  const std::vector<Expr>& operands = expr->operands;
  if (is_constant(expr)) {
    return add_scaled({}, {{{}, 1}}, expr->value.i);
  }
  if (expr->op == Op::ExactCast ||
      (expr->op == Op::Cast && is_integer(operands[0]->type) &&
       (size_of(expr->type) == 8 || holds_all(expr->type, operands[0]->type)))) {
    return expand(operands[0]);
  }
  if (expr->type == Type::U32) {
    return factor(expr);
  }
  switch (expr->op) {
  case Op::Negate:
    return add_scaled({}, expand(operands[0]), -1);
  case Op::Add:
  case Op::Subtract: {
    const Polynomial left = expand(operands[0]);
    return add_scaled(left, expand(operands[1]), expr->op == Op::Add ? 1 : -1);
  }
  case Op::Multiply: {
    const Polynomial left = expand(operands[0]);
    const Polynomial right = expand(operands[1]);
    return left.size() * right.size() <= kMaxTerms ? multiply(left, right) : factor(expr);
  }
  default:
    return factor(expr);
  }
}

Expr Polynomials::to_expr(const Polynomial& polynomial) const {
  Expr sum = integer(0);
  int64_t offset = 0;
  for (const auto& [monomial, coefficient] : polynomial) {
    if (monomial.empty()) {
      offset = coefficient;
      continue;
    }
    Expr product = integer(1);
    for (const int number : monomial) {
      product = product * cast(Type::I64, factors_[number]);
    }
    sum = coefficient == -1 ? sum - product : sum + product * coefficient;
  }
  return sum + offset;
}

std::optional<Polynomial> Polynomials::coefficient(const Polynomial& polynomial,
                                                   const Variable& variable) const {
  Polynomial result;
  for (const auto& [monomial, value] : polynomial) {
    std::vector<int> rest;
    for (const int number : monomial) {
      if (!mentions(factors_[number], variable)) {
        rest.push_back(number);
      } else if (!is_read_of(factors_[number], variable)) {
        return std::nullopt;
      }
    }
    if (rest.size() + 1 < monomial.size()) {
      return std::nullopt;
    }
    if (rest.size() < monomial.size()) {
      result[rest] = value;
    }
  }
  return result;
}

Polynomial Polynomials::rejoin_divisions(Polynomial polynomial) {
  for (int number = 0; number < std::ssize(factors_); number++) {
    const Expr remainder = factors_[number];
    const auto term = polynomial.find({number});
    if (remainder->op != Op::Remainder || term == polynomial.end()) {
      continue;
    }
    const Expr& dividend = remainder->operands[0];
    const Expr& divisor = remainder->operands[1];
    const Polynomial quotient = expand(dividend / divisor);
    const Polynomial parts = add_scaled(multiply(quotient, expand(divisor)), factor(remainder), 1);
    const int64_t scale = term->second;
    const Polynomial rest = add_scaled(polynomial, parts, -scale);
    if (rest.size() + parts.size() == polynomial.size()) {
      polynomial = add_scaled(rest, expand(dividend), scale);
    }
  }
  return polynomial;
}

Expr simplify_index(const Expr& index) {
  Polynomials polynomials;
  return polynomials.to_expr(polynomials.rejoin_divisions(polynomials.expand(index)));
}

}  // namespace pp::compiler

// Integer expressions as sums of products, which is how indices are compared and simplified.
#pragma once

#include <map>
#include <optional>
#include <vector>

#include "ir/expr.hpp"

namespace pp::compiler {

// A monomial lists its factors' numbers in order. Coefficients wrap, and are never 0.
using Polynomial = std::map<std::vector<int>, int64_t>;

Polynomial add_scaled(Polynomial left, const Polynomial& right, int64_t scale);

// The integer m for which `whole` is m times `part`.
std::optional<int64_t> exact_ratio(const Polynomial& whole, const Polynomial& part);

// Numbers the factors, so that its polynomials can be compared with each other.
class Polynomials {
 public:
  // Signed arithmetic cannot overflow in a valid program, so it is widened to 64 bits.
  Polynomial expand(const Expr& expr);
  Expr to_expr(const Polynomial& polynomial) const;

  // What multiplies `variable`; empty unless the polynomial is linear in it.
  std::optional<Polynomial> coefficient(const Polynomial& polynomial,
                                        const Variable& variable) const;

  // Rejoins `(x / d) * d + x % d`, which is how a loop is flattened by hand.
  Polynomial rejoin_divisions(Polynomial polynomial);

 private:
  Polynomial factor(const Expr& expr);

  std::vector<Expr> factors_;
};

// An I64 expression of the same value that compilers can see to be affine, if it is.
Expr simplify_index(const Expr& index);

}  // namespace pp::compiler

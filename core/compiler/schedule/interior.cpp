#include "schedule/interior.hpp"

#include <algorithm>

#include "analysis/polynomial.hpp"
#include "ir/build.hpp"

namespace pp::compiler {
namespace {

// Within these, no bound overflows. An interior is empty if an input is larger.
constexpr int64_t kLargestCoefficient = 1 << 12;
constexpr int64_t kLargestValue = int64_t{1} << 44;

constexpr size_t kMostRequirements = 64;

Polynomial number(int64_t value) {
  return add_scaled({}, {{{}, 1}}, value);
}

int64_t constant_of(const Polynomial& polynomial) {
  const auto found = polynomial.find({});
  return found == polynomial.end() ? 0 : found->second;
}

bool has_division(const Expr& expr) {
  return any_node(
      expr, [](const Expr& node) { return node->op == Op::Divide || node->op == Op::Remainder; });
}

class InteriorFinder {
 public:
  InteriorFinder(const Nest& nest, const Stmt& loop, const Expr& count)
      : nest_(nest),
        loop_(loop),
        count_(polynomials_.expand(count)),
        counter_(polynomials_.expand(read(loop.variable))),
        low_(loop.begin),
        high_(loop.end) {
    for_each_stmt(loop.body, [&](const Stmt& stmt) {
      if (stmt.kind == StmtKind::For && is_constant(stmt.begin, 0) && is_known(stmt.end)) {
        inner_counts_[stmt.variable] = stmt.end;
      }
    });
  }

  std::optional<Interior> run() {
    Block body = loop_.body;
    auto fold_all = [&](const Expr& expr) {
      return rewrite(expr, [&](const Expr& node) { return fold(node); });
    };
    // A test that only chooses between values costs SIMD little.
    rewrite(body, [&](const Expr& node) {
      if (node->op == Op::Load) {
        return with_operands(node, {fold_index(node->operands[0])});
      }
      return node->op == Op::Select && has_load(node) ? fold_all(node) : node;
    });
    replace_stmts(body, [&](Stmt stmt) {
      stmt.index = stmt.index ? fold_index(stmt.index) : nullptr;
      if (stmt.kind == StmtKind::If) {
        stmt.value = fold_all(stmt.value);
        if (is_constant(stmt.value)) {
          return is_constant(stmt.value, 0) ? stmt.otherwise : stmt.body;
        }
      }
      return Block{std::move(stmt)};
    });
    if (required_.empty()) {
      return std::nullopt;
    }
    return Interior{low_, select(holds_, high_, loop_.begin), std::move(body)};
  }

 private:
  bool is_known(const Expr& expr) const {
    return nest_.depends_on_inputs_only(expr) && !has_division(expr);
  }

  Expr factor_of(const std::vector<int>& monomial) const {
    return polynomials_.to_expr({{monomial, 1}});
  }

  // As the counter, times -1, 0 or 1, plus multiples of inputs and of inner counters.
  std::optional<Polynomial> linear(const Expr& expr) {
    if (!is_integer(expr->type) || has_load(expr)) {
      return std::nullopt;
    }
    Polynomial polynomial = polynomials_.expand(expr);
    for (const auto& [monomial, coefficient] : polynomial) {
      const int64_t limit = monomial.empty()                      ? kLargestValue
                            : monomial == counter_.begin()->first ? 1
                                                                  : kLargestCoefficient;
      const Expr factor = factor_of(monomial);
      const bool is_counter = factor->op == Op::Read && (factor->variable == loop_.variable ||
                                                         inner_counts_.contains(factor->variable));
      if (monomial.size() > 1 || coefficient < -limit || coefficient > limit ||
          !(is_counter || is_known(factor))) {
        return std::nullopt;
      }
    }
    return polynomial;
  }

  int64_t slope(const Polynomial& polynomial) const {
    const auto found = polynomial.find(counter_.begin()->first);
    return found == polynomial.end() ? 0 : found->second;
  }

  // A guess, which decides only how large the interior is.
  bool is_about_count(const Polynomial& value) const {
    if (count_.size() == 1 && count_.contains({})) {
      return constant_of(value) > constant_of(count_) / 2;
    }
    return std::ranges::any_of(count_, [&](const auto& term) {
      const auto found = value.find(term.first);
      return !term.first.empty() && term.second > 0 && found != value.end() && found->second > 0;
    });
  }

  // Narrows the interior to where the polynomial is not negative, in every inner iteration.
  void require(const Polynomial& polynomial) {
    if (std::ranges::count(required_, polynomial) > 0) {
      return;
    }
    required_.push_back(polynomial);
    Expr least = integer(0);
    for (const auto& [monomial, coefficient] :
         add_scaled(polynomial, counter_, -slope(polynomial))) {
      Expr factor = factor_of(monomial);
      if (factor->op == Op::Read && inner_counts_.contains(factor->variable)) {
        factor = coefficient > 0 ? integer(0) : inner_counts_.at(factor->variable) - 1;
      }
      if (std::ranges::none_of(bounded_, [&](const Expr& other) { return same(other, factor); })) {
        bounded_.push_back(factor);
        holds_ = both(holds_, both(less(integer(-kLargestValue), factor),
                                   less(factor, integer(kLargestValue))));
      }
      least = least + factor * coefficient;
    }
    if (slope(polynomial) > 0) {
      low_ = maximum(low_, integer(0) - least);
    } else if (slope(polynomial) < 0) {
      high_ = minimum(high_, least + 1);
    } else {
      holds_ = both(holds_, at_most(integer(0), least));
    }
  }

  Expr fold(const Expr& node) {
    const bool is_extreme = node->op == Op::Min || node->op == Op::Max;
    if (!(is_comparison(node->op) || is_extreme || node->op == Op::Remainder) ||
        !mentions(node, loop_.variable) || required_.size() > kMostRequirements) {
      return node;
    }
    const std::optional<Polynomial> left = linear(node->operands[0]);
    const std::optional<Polynomial> right = linear(node->operands[1]);
    if (!left || !right || std::abs(slope(*left) - slope(*right)) != 1) {
      return node;
    }
    if (node->op == Op::Remainder) {
      return fold_remainder(node, *left, *right);
    }
    if (node->operands[0]->type == Type::U64) {
      require(*left);
      require(*right);
    }
    const Polynomial difference = add_scaled(*left, *right, -1);
    const Polynomial turning_point = add_scaled(counter_, difference, -slope(difference));
    const int64_t sign = is_about_count(turning_point) ? -slope(difference) : slope(difference);
    require(add_scaled(number(-1), difference, sign));
    return is_extreme ? node->operands[(sign > 0) == (node->op == Op::Min) ? 1 : 0]
                      : binary(node->op, integer(sign), integer(0));
  }

  // `(i + 1) % n`, or `(i - 1 + n) % n`.
  Expr fold_remainder(const Expr& node, const Polynomial& dividend, const Polynomial& divisor) {
    if (slope(dividend) != 1 || !is_about_count(divisor)) {
      return node;
    }
    const bool is_raised = is_about_count(dividend);
    const Polynomial rest = add_scaled(dividend, divisor, is_raised ? -1 : 0);
    require(rest);
    require(add_scaled(add_scaled(number(-1), divisor, 1), rest, -1));
    return is_raised ? node->operands[0] - node->operands[1] : node->operands[0];
  }

  Expr fold_index(const Expr& index) {
    const Expr folded = rewrite(index, [&](const Expr& node) { return fold(node); });
    return folded == index ? index : simplify_index(folded);
  }

  const Nest& nest_;
  const Stmt& loop_;
  Polynomials polynomials_;
  Polynomial count_;
  Polynomial counter_;
  Substitution inner_counts_;
  std::vector<Polynomial> required_;
  std::vector<Expr> bounded_;
  Expr low_;
  Expr high_;
  Expr holds_ = boolean(true);
};

}  // namespace

std::optional<Interior> find_interior(const Nest& nest, const Stmt& loop) {
  const auto whole = std::ranges::find(nest.loops, loop.variable, &LoopInfo::counter);
  if (whole == nest.loops.end()) {
    return std::nullopt;
  }
  return InteriorFinder(nest, loop, whole->count).run();
}

}  // namespace pp::compiler

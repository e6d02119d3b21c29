#include "stencil/index.hpp"

#include <algorithm>
#include <bit>

#include "ir/arithmetic.hpp"

namespace pp::compiler::stencil {
namespace {

constexpr Interval kExact = {-(Wide{1} << 60), Wide{1} << 60};

Scalar scalar(Wide value) {
  return {.i = static_cast<int64_t>(value)};
}

int common_dimension(int a, int b) {
  return a == Index::kNone || a == b ? b : b == Index::kNone ? a : Index::kSeveral;
}

int sign(Wide value) {
  return value < 0 ? -1 : value > 0 ? 1 : 0;
}

}  // namespace

int Index::dimension() const {
  int found = kNone;
  for (const int d : kDimensions) {
    found = slopes[d] != 0 || !bends[d].empty() ? common_dimension(found, d) : found;
  }
  return found;
}

int Axes::edge(int dimension) const {
  return static_cast<int>(std::min<int64_t>(kMaxReach, (counts_[dimension] - 1) / 2));
}

int64_t Axes::cell(int dimension, int sample) const {
  return sample <= edge(dimension) ? sample : counts_[dimension] - samples(dimension) + sample;
}

Wide Axes::at(const Index& index, int dimension, int sample) const {
  const std::vector<Wide>& bends = index.bends[dimension];
  return index.base + index.slopes[dimension] * cell(dimension, sample) +
         (bends.empty() ? 0 : bends[sample]);
}

Interval Axes::range(const Index& index) const {
  Interval whole = {index.base, index.base};
  for (const int d : kDimensions) {
    Interval part;
    for (int sample = 0; sample < samples(d); sample++) {
      const Wide value = at(index, d, sample) - index.base;
      part = hull(part, {value, value});
    }
    whole = {whole.low + part.low, whole.high + part.high};
  }
  return whole;
}

std::optional<Index> Axes::add_scaled(Index left, const Index& right, Wide scale) const {
  left.base += scale * right.base;
  bool is_exact = kExact.contains({left.base, left.base});
  for (const int d : kDimensions) {
    left.slopes[d] += scale * right.slopes[d];
    is_exact = is_exact && kExact.contains({left.slopes[d], left.slopes[d]});
    std::vector<Wide>& bends = left.bends[d];
    bends.resize(std::max(bends.size(), right.bends[d].size()));
    for (size_t i = 0; i < right.bends[d].size(); i++) {
      bends[i] += scale * right.bends[d][i];
    }
    if (std::ranges::all_of(bends, [](Wide bend) { return bend == 0; })) {
      bends.clear();
    }
  }
  return is_exact && kExact.contains(range(left)) ? std::optional(left) : std::nullopt;
}

// The function with these values at the samples, if its interior has that slope.
std::optional<Index> Axes::fit(int dimension, const std::vector<Wide>& values, Wide slope) const {
  const int inner = edge(dimension);
  Index index{.base = values[inner] - slope * cell(dimension, inner)};
  index.slopes[dimension] = slope;
  std::vector<Wide> bends;
  for (int sample = 0; sample < samples(dimension); sample++) {
    bends.push_back(values[sample] - at(index, dimension, sample));
  }
  if (bends[inner + 1] != 0) {
    return std::nullopt;
  }
  index.bends[dimension] = std::move(bends);
  return add_scaled({}, index, 1);
}

// Each operation here is monotonic, or subtracts something monotonic from its left operand. So what
// holds at both ends of the interior holds between them.
std::optional<Index> Axes::apply_along(int dimension, Op op, Type type, const Index& left,
                                       const Index& right) const {
  std::vector<Wide> values;
  for (int sample = 0; sample < samples(dimension); sample++) {
    const std::optional<Scalar> value = apply_binary(op, type, scalar(at(left, dimension, sample)),
                                                     scalar(at(right, dimension, sample)));
    if (!value) {
      return std::nullopt;
    }
    values.push_back(value->i);
  }
  const int inner = edge(dimension);
  const auto order = [&](int sample) {
    return sign(at(left, dimension, sample) - at(right, dimension, sample));
  };
  const auto is_negative = [&](const Index& index) {
    return std::min(at(index, dimension, inner), at(index, dimension, inner + 1)) < 0;
  };
  if (left.slopes[dimension] == 0 && right.slopes[dimension] == 0) {
    return fit(dimension, values, 0);
  }
  if (!is_signed(type) && (is_negative(left) || is_negative(right))) {
    return std::nullopt;
  }
  if (op == Op::Equal || op == Op::NotEqual) {
    return order(inner) == order(inner + 1) ? fit(dimension, values, 0) : std::nullopt;
  }
  if (is_comparison(op)) {
    return fit(dimension, values, 0);
  }
  if (op == Op::Min || op == Op::Max) {
    const bool takes_left = (order(inner) + order(inner + 1) < 0) == (op == Op::Min);
    return order(inner) * order(inner + 1) >= 0
               ? fit(dimension, values, (takes_left ? left : right).slopes[dimension])
               : std::nullopt;
  }
  if (right.dimension() != Index::kNone || right.base < 0) {
    return std::nullopt;
  }
  if (op == Op::Remainder ||
      (op == Op::BitAnd && std::has_single_bit(static_cast<uint64_t>(right.base + 1)))) {
    return fit(dimension, values, left.slopes[dimension]);
  }
  return op == Op::Divide || op == Op::ShiftRight ? fit(dimension, values, 0) : std::nullopt;
}

std::optional<Index> Axes::apply(Op op, Type type, const Index& left, const Index& right) const {
  std::optional<Index> exact;
  if (op == Op::Add || op == Op::Subtract) {
    exact = add_scaled(left, right, op == Op::Add ? 1 : -1);
  } else if (op == Op::Multiply && left.dimension() == Index::kNone) {
    exact = add_scaled({}, right, left.base);
  } else if (op == Op::Multiply && right.dimension() == Index::kNone) {
    exact = add_scaled({}, left, right.base);
  } else if (op == Op::ShiftLeft && right.dimension() == Index::kNone && right.base >= 0 &&
             right.base < 60) {
    exact = add_scaled({}, left, Wide{1} << right.base);
  } else if (const int d = common_dimension(left.dimension(), right.dimension());
             d != Index::kSeveral) {
    return apply_along(d == Index::kNone ? kX : d, op, type, left, right);
  }
  // Signed arithmetic does not overflow where a valid program runs it.
  return exact && !is_signed(type) ? convert_to(type, *exact) : exact;
}

std::optional<Index> Axes::convert_to(Type type, const Index& index) const {
  if (type == Type::Bool) {
    return apply(Op::NotEqual, Type::I64, index, {});
  }
  if (size_of(type) == 8 || range_of(type).contains(range(index))) {
    return index;
  }
  const int d = index.dimension() == Index::kNone ? kX : index.dimension();
  if (d == Index::kSeveral) {
    return std::nullopt;
  }
  std::vector<Wide> values;
  for (int sample = 0; sample < samples(d); sample++) {
    values.push_back(convert(scalar(at(index, d, sample)), Type::I64, type).i);
  }
  return fit(d, values, index.slopes[d]);
}

std::optional<Index> Axes::choose(const Index& condition, const Index& if_true,
                                  const Index& if_false) const {
  if (condition.dimension() == Index::kNone) {
    return condition.base != 0 ? if_true : if_false;
  }
  const std::optional<Index> gap = add_scaled(if_true, if_false, -1);
  const int d = gap ? common_dimension(condition.dimension(), gap->dimension()) : Index::kSeveral;
  if (!gap || d == Index::kSeveral) {
    return std::nullopt;
  }
  std::vector<Wide> values;
  for (int sample = 0; sample < samples(d); sample++) {
    values.push_back(at(condition, d, sample) != 0 ? at(*gap, d, sample) : 0);
  }
  const std::optional<Index> added = fit(d, values, condition.base != 0 ? gap->slopes[d] : 0);
  return added ? add_scaled(if_false, *added, 1) : std::nullopt;
}

}  // namespace pp::compiler::stencil

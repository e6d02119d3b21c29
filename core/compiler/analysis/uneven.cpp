#include "analysis/uneven.hpp"

#include <algorithm>
#include <numeric>

#include "analysis/polynomial.hpp"
#include "ir/build.hpp"

namespace pp::compiler {
namespace {

// Only made-up arguments have longer arrays.
constexpr double kLongestArray = 0x1p48;

// The elements that the load chooses among. It takes every few, if they are members of structs.
double count_choices(const Nest& nest, const Arguments& arguments, const Expr& load) {
  uint64_t stride = 0;
  for (const auto& [monomial, coefficient] : Polynomials().expand(load->operands[0])) {
    stride =
        monomial.empty() ? stride : std::gcd(stride, static_cast<uint64_t>(magnitude(coefficient)));
  }
  const ArrayArgument& array = arguments.arrays[nest.array_of(load->variable)];
  return stride == 0 ? 0
                     : static_cast<double>(array.high - array.low) / static_cast<double>(stride);
}

}  // namespace

Expr find_row_start(const Nest& nest, const Expr& index, int loop) {
  Expr start = simplify_index(index - read(nest.loops[loop].counter));
  return nest.depends_on_data(start) && !nest.varies_in(start, loop) ? start : nullptr;
}

std::optional<double> estimate_row_length(const Nest& nest, const Arguments& arguments, int loop) {
  std::optional<double> least;
  for (const Access& access : nest.accesses) {
    const Expr start = nest.is_inside(access.scope, loop) && !nest.arrays[access.array].is_private
                           ? find_row_start(nest, access.index, loop)
                           : nullptr;
    double rows = 0;
    if (start) {
      any_node(start, [&](const Expr& node) {
        rows = node->op == Op::Load ? count_choices(nest, arguments, node) : 0;
        return node->op == Op::Load;
      });
    }
    const ArrayArgument& array = arguments.arrays[access.array];
    const auto elements = static_cast<double>(array.high - array.low);
    // Arrays that are carved from one buffer all seem equally long.
    if (rows >= 1 && elements > rows && elements < kLongestArray) {
      const double length = elements / rows;
      least = std::min(least.value_or(length), length);
    }
  }
  return least;
}

}  // namespace pp::compiler

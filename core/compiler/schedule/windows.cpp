#include "schedule/windows.hpp"

#include "analysis/polynomial.hpp"
#include "ir/build.hpp"

namespace pp::compiler {
namespace {

// Also inside clamps and remainders, so that counters cancel there too.
Expr simplify_sums(const Expr& index) {
  return simplify_index(rewrite(index, [](const Expr& node) {
    const bool is_sum = (node->op == Op::Add || node->op == Op::Subtract) &&
                        is_integer(node->type) && node->type != Type::U32;
    return is_sum ? cast(node->type, simplify_index(cast(Type::I64, node))) : node;
  }));
}

// A tile's `other` dimension is no slide: that one may itself stand for a sum.
Slide remove_slide(const Nest& nest, int scope, const Variable& counter, const Variable& other,
                   Expr& index) {
  if (!counter || !mentions(index, counter)) {
    return {};
  }
  // Inner loops come last.
  for (int loop = static_cast<int>(nest.loops.size()) - 1; loop > 0; loop--) {
    const LoopInfo& info = nest.loops[loop];
    if (info.counter == counter) {
      break;
    }
    if (info.counter == other || !nest.is_inside(scope, loop) || !mentions(index, info.counter) ||
        !nest.depends_on_inputs_only(info.count)) {
      continue;
    }
    for (const int sign : {1, -1}) {
      const Expr moved =
          simplify_sums(substitute(index, {{counter, read(counter) - read(info.counter) * sign}}));
      if (!mentions(moved, info.counter)) {
        index = moved;
        return {loop, sign};
      }
    }
  }
  return {};
}

}  // namespace

Window find_window(const Nest& nest, int site, const Variable& row, const Variable& column) {
  const Access& access = nest.accesses[site];
  Window window{.index = access.index};
  window.down = remove_slide(nest, access.scope, row, column, window.index);
  window.across = remove_slide(nest, access.scope, column, row, window.index);
  return window;
}

std::vector<int> find_layers(const Nest& nest, const Window& window, int band_depth) {
  std::vector<int> layers;
  for (int loop = band_depth; loop < std::ssize(nest.loops); loop++) {
    if (mentions(window.index, nest.loops[loop].counter)) {
      layers.push_back(loop);
    }
  }
  return layers;
}

}  // namespace pp::compiler

#include "analysis/private_extents.hpp"

#include <algorithm>

#include "ir/build.hpp"

namespace pp::compiler {
namespace {

constexpr int64_t kMaxBytes = int64_t{256} << 20;

// Room for an array whose length only the data decides.
constexpr int64_t kGuessedBytes = int64_t{1} << 20;

}  // namespace

PrivateExtent find_private_extent(const Nest& nest, const Array& array, Ranges& ranges) {
  const int64_t size = size_of(array.pointer->type);
  const Wide most = ranges.is_reachable() ? ranges.bound(array.length).high : 0;
  if (most * size <= kMaxBytes) {
    return {static_cast<int64_t>(std::max<Wide>(most, 0))};
  }
  if (nest.depends_on_inputs_only(array.length) && !nest.scopes[array.scope].is_uncertain) {
    throw SourceError(array.pointer->position.file ? array.pointer->position : nest.position,
                      cat("each iteration has its own '", array.pointer->name, "', which needs ",
                          static_cast<int64_t>((most * size + (1 << 20) - 1) >> 20),
                          " MiB where the limit is ", kMaxBytes >> 20,
                          "; allocate one array before the loop, and give each iteration a part"));
  }
  return {(nest.depends_on_data(array.length) ? kGuessedBytes : kMaxBytes) / size, true};
}

bool is_inside_private(const Nest& nest, const Array& array, const Expr& index, Ranges& ranges) {
  // A variable or an element may have changed since the declaration.
  const bool is_stable = !any_node(array.length, [&](const Expr& node) {
    return node->op == Op::Read && nest.depends_on_data(node);
  }) && !nest.loads_written_array(array.length);
  return is_stable && ranges.bound(index).low >= 0 && ranges.bound(index - array.length).high < 0;
}

}  // namespace pp::compiler

#include "analysis/typical.hpp"

namespace pp::compiler {

Arguments typical_arguments(const Nest& nest, int64_t extent) {
  constexpr int64_t kArrayLength = int64_t{1} << 56;
  constexpr int64_t kAlignment = 16;
  Arguments arguments;
  for (const Variable& input : nest.shape_inputs) {
    arguments.scalars[input.get()] =
        integer(size_of(input->type) == 1 ? 1 : extent, input->type)->value;
  }
  arguments.arrays.assign(nest.pointer_count(), {0, -kArrayLength, kArrayLength, kAlignment});
  for (int64_t slot = 1; slot <= std::ssize(nest.results); slot++) {
    arguments.arrays.push_back({slot * kSlotBytes, 0, 1, kSlotBytes});
  }
  arguments.arrays.resize(nest.arrays.size());
  return arguments;
}

}  // namespace pp::compiler

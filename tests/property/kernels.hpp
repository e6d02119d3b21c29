// Kernels of mock code from a second argument to a first, and what each does to one memory.
#pragma once

#include <vector>

#include "common/handles.hpp"
#include "runtime/mock/kernels.hpp"

namespace pp::test {

struct ModelKernel {
  const char* name;
  pp_access access;
  std::vector<bool> passes;  // over each byte: true to mix, false to set
  bool has_scratch;          // as large as a view. Its input is then needed, and read first
  apps::Kernel handle;
};

// The last one loses the device. Launches must give the key that key_of does.
std::vector<ModelKernel> make_kernels(pp_context* context, pp_program* program);

inline uint64_t key_of(MockScalars scalars, uint64_t lanes) {
  return scalars.first << 32 | lanes;
}

}  // namespace pp::test

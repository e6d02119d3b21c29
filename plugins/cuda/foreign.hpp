// Checks of the application's pointers and streams. A wrong one would fault the whole context.
#pragma once

#include "driver.hpp"

namespace pp::cuda {

// The address of `size` bytes at `offset` from `pointer`, which must lie in one of its allocations.
CUdeviceptr checked_address(const Context& context, void* pointer, uint64_t offset, uint64_t size);

CUstream checked_stream(const Context& context, void* stream);

}  // namespace pp::cuda

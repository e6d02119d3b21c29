// Checks of the memory and the streams that the application brings.
#pragma once

#include "driver.hpp"

namespace pp::hip {

// The address of `size` bytes at `offset` from `pointer`, if they lie in one of the device's
// allocations.
uint64_t checked_address(const Context& context, void* pointer, uint64_t offset, uint64_t size);

hipStream_t checked_stream(const Context& context, void* stream);

}  // namespace pp::hip

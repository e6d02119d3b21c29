// What the rest of the runtime tells placement.
#pragma once

#include "observe/observers.hpp"

namespace pp::runtime {

// What a transfer costs by itself: it must not have waited for other work.
void note_transfer(Device& device, Direction direction, uint64_t bytes, double seconds) noexcept;

}  // namespace pp::runtime

// What the rest of the runtime tells placement.
#pragma once

#include "observe/observers.hpp"

namespace pp::runtime {

class Buffer;
class Context;

// What a transfer costs by itself: it must not have waited for other work.
void note_transfer(Device& device, Direction direction, uint64_t bytes, double seconds) noexcept;

// The host reads or writes so many bytes of a buffer, or waits for every launch.
void note_host_access(Buffer& buffer, pp_access access, uint64_t bytes);
void note_host_wait(Context& context);

}  // namespace pp::runtime

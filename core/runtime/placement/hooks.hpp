// What the rest of the runtime tells placement.
#pragma once

#include "observe/observers.hpp"

namespace pp::runtime {

class Buffer;
class Context;

// What a transfer costs by itself: it must not have waited for other work.
void note_transfer(Device& device, Direction direction, uint64_t bytes, double seconds) noexcept;

// The host is about to wait for something.
void note_host_arrival(Context& context);
// It has read or written so many bytes of a buffer, waited for every launch, or got back memory
// that it lent.
void note_host_access(Buffer& buffer, pp_access access, uint64_t bytes);
void note_host_wait(Context& context);
void note_return(Buffer& buffer);

}  // namespace pp::runtime

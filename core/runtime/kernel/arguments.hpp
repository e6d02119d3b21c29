// A launch's arguments, checked, and the buffers behind them. Inline, for a warm launch's sake.
#pragma once

#include <span>

#include "kernel/kernel.hpp"
#include "memory/residency.hpp"

namespace pp::runtime {

struct Argument {
  Buffer* buffer = nullptr;  // null if the launch touches nothing of it
  uint64_t view_offset = 0;
  Range touched;  // from the start of the buffer
  pp_access access = PP_ACCESS_READ;
};

class BufferLocks {
 public:
  explicit BufferLocks(std::span<const BufferUse> uses) : uses_(uses) {
    for (const BufferUse& use : uses_) {
      use.buffer->mutex().lock();
    }
  }
  BufferLocks(const BufferLocks&) = delete;
  BufferLocks& operator=(const BufferLocks&) = delete;
  ~BufferLocks() {
    for (const BufferUse& use : uses_) {
      use.buffer->mutex().unlock();
    }
  }

 private:
  std::span<const BufferUse> uses_;
};

inline Argument read_argument(const Kernel& kernel, const pp_launch_desc& desc, size_t index) {
  const pp_view& view = desc.arguments[index];
  const pp_touch touch = desc.touches != nullptr
                             ? desc.touches[index]
                             : pp_touch{0, view.size, kernel.parameters()[index]};
  if (touch.size == 0) {
    return {};
  }
  check_access(touch.access);
  require(touch.offset <= view.size && touch.size <= view.size - touch.offset, "it touches ",
          touch.size, " bytes at offset ", touch.offset, " of a view of ", view.size, " bytes");
  auto* buffer = static_cast<Buffer*>(view.buffer);
  require(buffer != nullptr, "its view has a size but no buffer");
  require(&buffer->context() == &kernel.context(), "its buffer belongs to another context");
  const uint64_t begin = buffer->checked_range(view.offset, view.size).begin + touch.offset;
  return {buffer, view.offset, {begin, begin + touch.size}, touch.access};
}

// Keeps `uses` in order of address, with one for each buffer. Its memory must have room for
// another.
inline void add_use(std::span<BufferUse>& uses, const Argument& argument) {
  if (argument.buffer == nullptr) {
    return;
  }
  for (BufferUse& use : uses) {
    if (use.buffer == argument.buffer) {
      use.touched = hull(use.touched, argument.touched);
      return;
    }
  }
  size_t at = uses.size();
  uses = {uses.data(), at + 1};
  for (; at > 0 && std::less{}(argument.buffer, uses[at - 1].buffer); --at) {
    uses[at] = uses[at - 1];
  }
  uses[at] = {argument.buffer, argument.touched};
}

}  // namespace pp::runtime

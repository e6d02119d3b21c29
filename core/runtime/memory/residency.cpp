#include "memory/residency.hpp"

#include <numeric>

namespace pp::runtime {

bool Residency::establish(std::span<const uint64_t> scratch_sizes) {
  // Whole buffers spare later launches a reallocation. Windows are for when those do not fit.
  if (try_place(scratch_sizes, whole_buffers_fit(scratch_sizes))) {
    return true;
  }
  if (!contended_) {
    return_scratch();
    for (const BufferUse& use : uses_) {
      use.buffer->evict(device_);
    }
    if (try_place(scratch_sizes, false)) {
      return true;
    }
  }
  if (contended_) {
    return false;
  }
  const std::string budget =
      device_.in_place() ? ""
                         : concat("; it may use ", device_.model().memory_limit, " bytes in all");
  fail(PP_ERROR_OUT_OF_MEMORY, device_.id(), ": out of memory: cannot allocate ", refused_bytes_,
       " bytes for the launch, even with other buffers evicted", budget);
}

bool Residency::whole_buffers_fit(std::span<const uint64_t> scratch_sizes) const {
  uint64_t total = std::accumulate(scratch_sizes.begin(), scratch_sizes.end(), uint64_t{0});
  for (const BufferUse& use : uses_) {
    total += use.buffer->footprint({0, use.buffer->size()});
  }
  return total <= device_.model().memory_limit;
}

bool Residency::try_place(std::span<const uint64_t> scratch_sizes, bool whole_buffers) {
  for (const BufferUse& use : uses_) {
    if (use.buffer->covers(device_, use.touched)) {
      continue;
    }
    const Range whole{0, use.buffer->size()};
    const bool fits = use.buffer->footprint(whole) <= device_.model().max_allocation;
    if (!try_attach(use, whole_buffers && fits ? whole : use.window())) {
      return false;
    }
  }
  scratch_.reserve(scratch_sizes.size());
  for (const uint64_t size : scratch_sizes) {
    const Block block = allocate(std::max<uint64_t>(size, 1));
    if (block.memory == nullptr) {
      return false;
    }
    scratch_.push_back(block);
  }
  return true;
}

bool Residency::try_attach(const BufferUse& use, Range window) {
  use.buffer->evict(device_);
  if (device_.in_place()) {
    use.buffer->attach_in_place(device_, window);
    return true;
  }
  const Block block = allocate(use.buffer->footprint(window));
  if (block.memory != nullptr) {
    use.buffer->attach(device_, window, block);
  }
  return block.memory != nullptr;
}

Block Residency::allocate(uint64_t size) {
  const bool possible =
      size <= std::min(device_.model().max_allocation, device_.model().memory_limit);
  while (possible) {
    if (const Block block = device_.pool().try_allocate(size); block.memory != nullptr) {
      return block;
    }
    if (!make_room()) {
      break;
    }
  }
  refused_bytes_ = size;
  return {};
}

bool Residency::make_room() {
  bool freed = false;
  for (Device* route : device_.hardware().routes) {
    freed = route->pool().trim(0) || freed;
  }
  return freed || evict_oldest();
}

bool Residency::evict_oldest() {
  Buffer* victim = nullptr;
  Device* holder = nullptr;
  std::unique_lock<std::mutex> victim_lock;
  contended_ = false;
  {
    // A buffer cannot die while it is listed here, nor afterwards while its lock is held.
    const std::lock_guard lock(device_.hardware().mutex);
    for (const auto& [buffer, device] : device_.hardware().residents) {
      const bool ours = std::ranges::find(uses_, buffer, &BufferUse::buffer) != uses_.end();
      if ((ours && device == &device_) || buffer == victim ||
          (victim != nullptr && victim->last_used() <= buffer->last_used())) {
        continue;
      }
      std::unique_lock buffer_lock(buffer->mutex(), std::defer_lock);
      if (!ours && !buffer_lock.try_lock()) {
        contended_ = true;
        continue;
      }
      victim = buffer;
      holder = device;
      victim_lock = std::move(buffer_lock);
    }
  }
  if (victim != nullptr) {
    victim->evict(*holder);
  }
  return victim != nullptr;
}

void Residency::return_scratch() noexcept {
  for (const Block& block : scratch_) {
    device_.pool().recycle(block);
  }
  scratch_.clear();
}

}  // namespace pp::runtime

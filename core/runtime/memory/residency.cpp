#include "memory/residency.hpp"

namespace pp::runtime {
namespace {

// A driver allocates at least one byte.
uint64_t scratch_footprint(uint64_t size) {
  return in_words(std::max<uint64_t>(size, 1));
}

}  // namespace

bool Residency::establish() {
  const DeviceModel& model = device_.model();
  uint64_t scratch_bytes = 0;
  for (const uint64_t size : scratch_sizes_) {
    if (size > model.max_allocation ||
        __builtin_add_overflow(scratch_bytes, scratch_footprint(size), &scratch_bytes)) {
      fail(PP_ERROR_OUT_OF_MEMORY, device_.id(), ": out of memory: a scratch area of ", size,
           " bytes is larger than max_allocation");
    }
  }
  uint64_t least = 0;
  uint64_t most = 0;
  for (const BufferUse& use : uses_) {
    if (!use.buffer->is_home(device_)) {
      least += use.buffer->footprint(use.window());
      most += use.buffer->footprint({0, use.buffer->size()});
    }
  }
  const uint64_t exported = device_.hardware().memory_exported;
  const uint64_t limit = model.memory_limit - exported;
  if (scratch_bytes > limit || least > limit - scratch_bytes) {
    fail(PP_ERROR_OUT_OF_MEMORY, device_.id(), ": out of memory: the launch needs ", least,
         " bytes and ", scratch_bytes, " of scratch, but the device or PP_MEMORY_LIMIT allows ",
         limit, exported != 0 ? " beside the exported buffers" : "");
  }

  // Whole buffers spare later launches a reallocation. Windows are for when those do not fit.
  if (try_place(!holds_only_windows_ && most <= limit - scratch_bytes)) {
    return true;
  }
  return_scratch();
  for (const BufferUse& use : uses_) {
    use.buffer->evict(device_);
  }
  waste_nothing();
  if (try_place(false)) {
    return true;
  }
  // The launch fits the budget, so whatever else is counted there is passing through other threads.
  if (shortage_ == Shortage::kBudget || contended_) {
    return false;
  }
  fail(PP_ERROR_OUT_OF_MEMORY, device_.id(), ": out of memory: the driver cannot allocate the ",
       least + scratch_bytes, " bytes that the launch needs, even with other buffers evicted");
}

bool Residency::try_place(bool whole_buffers) {
  for (const BufferUse& use : uses_) {
    if (use.buffer->covers(device_, use.touched) || (holds_only_windows_ && try_widen(use))) {
      continue;
    }
    const Range whole{0, use.buffer->size()};
    const bool fits = use.buffer->footprint(whole) <= device_.model().max_allocation;
    if (!try_attach(use, whole_buffers && fits ? whole : use.window())) {
      return false;
    }
  }
  for (const uint64_t size : scratch_sizes_) {
    const Block block = allocate(scratch_footprint(size), request_);
    if (block.memory == nullptr) {
      return false;
    }
    scratch_[scratch_held_++] = block;
  }
  return true;
}

bool Residency::try_attach(const BufferUse& use, Range window) {
  use.buffer->evict(device_);
  if (device_.in_place()) {
    use.buffer->attach_in_place(device_, window);
    return true;
  }
  const uint64_t size = use.buffer->footprint(window);
  Block block = use.buffer->is_mailbox() ? device_.pool().try_allocate_visible(size) : Block();
  block = block.memory != nullptr
              ? block
              : allocate(size, {.is_exact = request_.is_exact || holds_only_windows_});
  if (block.memory != nullptr) {
    use.buffer->attach(device_, window, block);
  }
  return block.memory != nullptr;
}

// Keeps what the device has, if there is room for both blocks without evicting anything.
bool Residency::try_widen(const BufferUse& use) {
  const Range held = use.buffer->window_on(device_);
  const Range window = hull(held, use.window());
  const uint64_t size = use.buffer->footprint(window);
  if (held.empty() || use.buffer->is_mailbox() || size > device_.model().max_allocation) {
    return false;
  }
  const std::variant<Block, Shortage> made = device_.pool().try_allocate(size, {.is_exact = true});
  if (const Block* block = std::get_if<Block>(&made)) {
    use.buffer->widen(device_, window, *block);
  }
  return std::holds_alternative<Block>(made);
}

// An empty block if there is no room.
Block Residency::allocate(uint64_t size, const BlockRequest& request) {
  do {
    const std::variant<Block, Shortage> result = device_.pool().try_allocate(size, request);
    if (const Block* block = std::get_if<Block>(&result)) {
      return *block;
    }
    shortage_ = std::get<Shortage>(result);
  } while (make_room());
  return {};
}

// A little at a time, since the next try may find that an evicted buffer's block will do.
bool Residency::make_room() {
  const auto frees_a_block = [](Device* route) { return route->pool().free_oldest(); };
  return std::ranges::any_of(device_.hardware().routes, frees_a_block) || evict_one();
}

// The buffer whose next use seems furthest off. No tie goes by address, so that runs repeat.
bool Residency::evict_one() {
  const uint64_t now = device_.statistics().launches + 1;
  double furthest = 0;
  Buffer* victim = nullptr;
  Device* holder = nullptr;
  std::unique_lock<std::mutex> victim_lock;
  contended_ = false;
  {
    // A buffer cannot die while it is listed here, nor afterwards while its lock is held.
    const std::lock_guard lock(device_.hardware().mutex);
    for (const auto& [buffer, device] : device_.hardware().residents) {
      const bool ours = std::ranges::find(uses_, buffer, &BufferUse::buffer) != uses_.end();
      if (ours && device == &device_) {
        continue;
      }
      if (buffer == victim) {
        holder = device->rank() < holder->rank() ? device : holder;
        continue;
      }
      std::unique_lock buffer_lock(buffer->mutex(), std::defer_lock);
      if (!ours && !buffer_lock.try_lock()) {
        contended_ = true;
        continue;
      }
      const double distance = buffer->rhythm().launches_until_use(now);
      if (victim == nullptr || distance > furthest ||
          (distance == furthest && buffer->number() < victim->number())) {
        furthest = distance;
        victim = buffer;
        holder = device;
        victim_lock = std::move(buffer_lock);
      }
    }
  }
  if (victim != nullptr) {
    victim->evict(*holder);
  }
  return victim != nullptr;
}

void Residency::commit_scratch(uint64_t serial) {
  for (Block& block : scratch_) {
    block.users = {};
    block.users.add(serial);
  }
}

void Residency::return_scratch() noexcept {
  for (const Block& block : scratch_.first(scratch_held_)) {
    device_.pool().recycle(block);
  }
  scratch_held_ = 0;
}

}  // namespace pp::runtime

#include "device/memory_pool.hpp"

#include <bit>

#include "device/device.hpp"

namespace pp::runtime {
namespace {

constexpr size_t kMaxIdleBlocks = 128;
// Small beside a GPU's memory; and on a CPU, small beside the arrays of a run that matters.
constexpr uint64_t kIdleDeviceBytes = uint64_t{256} << 20;
constexpr uint64_t kIdleHostBytes = uint64_t{8} << 20;

}  // namespace

MemoryPool::MemoryPool(Device& device) : device_(device) {
  idle_.reserve(kMaxIdleBlocks);
}

std::variant<Block, Shortage> MemoryPool::try_allocate(uint64_t size, const BlockRequest& request) {
  size = in_words(size);
  if (const Block block = take_idle(size, request, Delay::kShort); block.memory != nullptr) {
    return block;
  }
  trim(idle_allowance());
  const std::variant<Block, Shortage> made =
      allocate_new(request.is_exact ? size : with_headroom(size));
  if (std::holds_alternative<Shortage>(made)) {
    if (const Block block = take_idle(size, request, Delay::kLong); block.memory != nullptr) {
      return block;
    }
  }
  return made;
}

Block MemoryPool::try_allocate_visible(uint64_t size) {
  const auto allocate = device_.plugin().memory_allocate_visible;
  pp_backend_memory* memory = nullptr;
  void* host = nullptr;
  if (allocate == nullptr || allocate(device_.handle(), in_words(size), &memory, &host) != PP_OK) {
    return {};
  }
  return {memory, size, static_cast<const std::byte*>(host)};
}

void MemoryPool::recycle(Block block) noexcept {
  block.users.add(device_.queues().last_barrier());
  Block oldest;
  {
    const std::lock_guard lock(mutex_);
    if (idle_.size() == kMaxIdleBlocks) {
      oldest = idle_.front();
      idle_.erase(idle_.begin());
    }
    peak_busy_bytes_ = std::max(peak_busy_bytes_, held_bytes_ - idle_bytes_);
    idle_.push_back(block);
    idle_bytes_ += block.size - oldest.size;
  }
  if (oldest.memory != nullptr) {
    free(oldest);
  }
}

void MemoryPool::release(Block block) noexcept {
  if (block.visible != nullptr || block.size > idle_allowance()) {
    block.users.add(device_.queues().last_barrier());
    free(block);
    return;
  }
  recycle(block);
  trim(idle_allowance());
}

void MemoryPool::trim(uint64_t keep_bytes) noexcept {
  for (Block block; (block = take_oldest(keep_bytes)).memory != nullptr;) {
    free(block);
  }
}

bool MemoryPool::free_oldest() noexcept {
  const Block block = take_oldest(0);
  if (block.memory != nullptr) {
    free(block);
  }
  return block.memory != nullptr;
}

// Scratch keeps to its queue. A buffer avoids the memory of the latest kernels, so that its upload
// can overlap them.
MemoryPool::Delay MemoryPool::delay(const Block& block, const BlockRequest& request) const {
  const Queues& queues = device_.queues();
  Delay longest = Delay::kNone;
  for (size_t queue = 0; queue < kQueues; ++queue) {
    const uint64_t serial = block.users.serials[queue];
    if (queue == request.scratch_queue || queues.has_finished(serial) ||
        serial <= queues.last_barrier()) {
      continue;
    }
    if (request.scratch_queue || serial == queues.last(queue)) {
      return Delay::kLong;
    }
    longest = Delay::kShort;
  }
  return longest;
}

// Of those that waste less than half, the one with the least delay, and then the smallest.
Block MemoryPool::take_idle(uint64_t size, const BlockRequest& request, Delay longest) {
  const std::lock_guard lock(mutex_);
  auto best = idle_.end();
  std::pair best_cost{longest, UINT64_MAX};
  for (auto at = idle_.end(); at != idle_.begin() && best_cost != std::pair{Delay::kNone, size};) {
    --at;
    if (at->size < size || at->size - size > (request.is_exact ? 0 : size - 1)) {
      continue;
    }
    // Among busy blocks, the one that came back first is likely to be free first.
    const std::pair cost{delay(*at, request), at->size};
    if (cost < best_cost || (cost == best_cost && cost.first != Delay::kNone)) {
      best = at;
      best_cost = cost;
    }
  }
  if (best == idle_.end()) {
    return {};
  }
  const Block block = *best;
  idle_.erase(best);
  idle_bytes_ -= block.size;
  return block;
}

Block MemoryPool::take_oldest(uint64_t keep_bytes) {
  const std::lock_guard lock(mutex_);
  if (idle_bytes_ <= keep_bytes) {
    return {};
  }
  const Block block = idle_.front();
  idle_.erase(idle_.begin());
  idle_bytes_ -= block.size;
  return block;
}

std::variant<Block, Shortage> MemoryPool::allocate_new(uint64_t size) {
  if (!charge(size)) {
    return Shortage::kBudget;
  }
  pp_backend_memory* memory = nullptr;
  const pp_status status = device_.plugin().memory_allocate(device_.handle(), size, &memory);
  if (status != PP_OK) {
    refund(size);
    if (status != PP_ERROR_OUT_OF_MEMORY) {
      device_.check(status, "allocating memory");
    }
    return Shortage::kDriver;
  }
  if (!device_.in_place()) {
    raise_to(device_.statistics().peak_device_bytes, device_.hardware().memory_used);
  }
  const std::lock_guard lock(mutex_);
  held_bytes_ += size;
  return Block{memory, size};
}

// While memory is plentiful, sizes are rounded up by at most an eighth, so that an array that grows
// from call to call finds its last block big enough.
uint64_t MemoryPool::with_headroom(uint64_t size) const {
  const uint64_t grain = std::max<uint64_t>(std::bit_floor(size) / 8, 1);
  const uint64_t rounded = (size + grain - 1) / grain * grain;
  const uint64_t plenty =
      std::min(device_.model().max_allocation, device_.hardware().memory_limit / 16);
  const bool is_plentiful =
      size <= plenty && rounded <= plenty && device_.hardware().memory_used <= plenty - rounded;
  return is_plentiful && !device_.in_place() ? rounded : size;
}

bool MemoryPool::charge(uint64_t size) {
  if (device_.in_place()) {
    return true;
  }
  Hardware& hardware = device_.hardware();
  uint64_t used = hardware.memory_used.load();
  do {
    if (size > hardware.memory_limit - used) {
      return false;
    }
  } while (!hardware.memory_used.compare_exchange_weak(used, used + size));
  return true;
}

void MemoryPool::refund(uint64_t size) {
  if (!device_.in_place()) {
    device_.hardware().memory_used -= size;
  }
}

void MemoryPool::free(const Block& block) noexcept {
  device_.drain(block.users);
  device_.free_memory(block.memory);
  if (block.visible == nullptr) {
    refund(block.size);
    const std::lock_guard lock(mutex_);
    held_bytes_ -= block.size;
  }
}

// Enough for the largest call so far to come again, beside others; but half of the card is left to
// the rest of the program.
uint64_t MemoryPool::idle_allowance() const {
  if (device_.in_place()) {
    return kIdleHostBytes;
  }
  const std::lock_guard lock(mutex_);
  const uint64_t busy_bytes = std::max(peak_busy_bytes_, held_bytes_ - idle_bytes_);
  return std::max(kIdleDeviceBytes, std::min(2 * busy_bytes, device_.record().memory_bytes / 2));
}

}  // namespace pp::runtime

#include "device/memory_pool.hpp"

#include <iterator>

#include "device/device.hpp"

namespace pp::runtime {
namespace {

constexpr size_t kMaxIdleBlocks = 64;
// Small beside a GPU's memory; and on a CPU, small beside the arrays of a run that matters.
constexpr uint64_t kIdleDeviceBytes = uint64_t{256} << 20;
constexpr uint64_t kIdleHostBytes = uint64_t{8} << 20;

// An atomic on a narrower element swaps the whole word.
uint64_t in_words(uint64_t size) {
  return (size + 3) & ~uint64_t{3};
}

}  // namespace

MemoryPool::MemoryPool(Device& device) : device_(device) {
  idle_.reserve(kMaxIdleBlocks);
}

std::variant<Block, Shortage> MemoryPool::try_allocate(uint64_t size) {
  if (const Block block = take_idle(size); block.memory != nullptr) {
    return block;
  }
  trim(idle_allowance());
  if (!charge(size)) {
    return Shortage::kBudget;
  }
  pp_backend_memory* memory = nullptr;
  const pp_status status =
      device_.plugin().memory_allocate(device_.handle(), in_words(size), &memory);
  if (status == PP_OK) {
    return Block{memory, size};
  }
  refund(size);
  if (status != PP_ERROR_OUT_OF_MEMORY) {
    device_.check(status, "allocating memory");
  }
  return Shortage::kDriver;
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
  Block oldest;
  {
    const std::lock_guard lock(mutex_);
    if (idle_.size() == kMaxIdleBlocks) {
      oldest = idle_.front();
      idle_.erase(idle_.begin());
    }
    idle_.push_back(block);
    idle_bytes_ += block.size - oldest.size;
  }
  if (oldest.memory != nullptr) {
    free(oldest);
  }
}

void MemoryPool::release(Block block) noexcept {
  if (block.size > idle_allowance() || block.visible != nullptr) {
    free(block);
    return;
  }
  recycle(block);
  trim(idle_allowance());
}

bool MemoryPool::trim(uint64_t keep_bytes) noexcept {
  for (bool freed = false;; freed = true) {
    const Block block = take_oldest(keep_bytes);
    if (block.memory == nullptr) {
      return freed;
    }
    free(block);
  }
}

Block MemoryPool::take_idle(uint64_t size) {
  const std::lock_guard lock(mutex_);
  for (auto at = idle_.rbegin(); at != idle_.rend(); ++at) {
    if (at->size == size) {
      const Block block = *at;
      idle_.erase(std::next(at).base());
      idle_bytes_ -= size;
      return block;
    }
  }
  return {};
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

void MemoryPool::free(Block block) noexcept {
  device_.drain();
  device_.free_memory(block.memory);
  refund(block.visible != nullptr ? 0 : block.size);
}

uint64_t MemoryPool::idle_allowance() const {
  return device_.in_place() ? kIdleHostBytes : kIdleDeviceBytes;
}

}  // namespace pp::runtime

// A device's allocations, counted against its hardware's budget. Freed blocks are kept for reuse,
// which the in-order queue makes safe with no wait: drivers are slow to allocate, and wait to free.
#pragma once

#include <perfport/plugin.h>

#include <mutex>
#include <variant>
#include <vector>

namespace pp::runtime {

class Device;

struct Block {
  pp_backend_memory* memory = nullptr;
  uint64_t size = 0;
  const std::byte* visible = nullptr;  // where the host can read it, if it is the host's memory
};

// Who had no room.
enum class Shortage : uint8_t { kBudget, kDriver };

class MemoryPool {
 public:
  explicit MemoryPool(Device& device);

  std::variant<Block, Shortage> try_allocate(uint64_t size);

  // Host memory that the device can store into, outside the budget. Empty if there is none.
  Block try_allocate_visible(uint64_t size);

  // Takes back scratch memory, which the next launch is likely to want whatever its size.
  void recycle(Block block) noexcept;
  // Takes back a buffer's memory.
  void release(Block block) noexcept;

  // Frees idle blocks, oldest first, down to `keep_bytes`. Returns whether it freed any.
  bool trim(uint64_t keep_bytes) noexcept;

 private:
  Block take_idle(uint64_t size);
  Block take_oldest(uint64_t keep_bytes);
  bool charge(uint64_t size);
  void refund(uint64_t size);
  void free(Block block) noexcept;
  uint64_t idle_allowance() const;

  Device& device_;
  std::mutex mutex_;
  std::vector<Block> idle_;
  uint64_t idle_bytes_ = 0;
};

}  // namespace pp::runtime

// A device's allocations, counted against its hardware's budget. Freed blocks are kept for reuse,
// since drivers are slow to allocate, and wait for the whole device to free.
#pragma once

#include <perfport/plugin.h>

#include <mutex>
#include <optional>
#include <variant>
#include <vector>

#include "device/horizon.hpp"

namespace pp::runtime {

class Device;

// What an allocation takes up: an atomic on a narrower element swaps the whole word.
constexpr uint64_t in_words(uint64_t size) {
  return size > UINT64_MAX - 3 ? size : (size + 3) & ~uint64_t{3};
}

struct Block {
  pp_backend_memory* memory = nullptr;
  uint64_t size = 0;
  const std::byte* visible = nullptr;  // where the host can read it, if it is the host's memory
  Horizon users;                       // earlier work on it, which the next user must follow
};

// Who had no room.
enum class Shortage : uint8_t { kBudget, kDriver };

struct BlockRequest {
  bool is_exact = false;                // no byte may be wasted
  std::optional<size_t> scratch_queue;  // the one queue that will use it, if it is scratch
};

class MemoryPool {
 public:
  explicit MemoryPool(Device& device);

  // At least `size` bytes.
  std::variant<Block, Shortage> try_allocate(uint64_t size, const BlockRequest& request = {});

  // Host memory that the device can store into, outside the budget. Empty if there is none.
  Block try_allocate_visible(uint64_t size);

  // These two take back a block, which every barrier so far counts as having used. The first is for
  // scratch memory, which the next launch is likely to want whatever its size.
  void recycle(Block block) noexcept;
  void release(Block block) noexcept;

  // Frees idle blocks, oldest first, down to `keep_bytes`.
  void trim(uint64_t keep_bytes) noexcept;
  bool free_oldest() noexcept;  // false if there is none

 private:
  // How much it would hold a request up to take an idle block.
  enum class Delay : uint8_t { kNone, kShort, kLong };

  Delay delay(const Block& block, const BlockRequest& request) const;
  Block take_idle(uint64_t size, const BlockRequest& request, Delay longest);
  Block take_oldest(uint64_t keep_bytes);
  std::variant<Block, Shortage> allocate_new(uint64_t size);
  uint64_t with_headroom(uint64_t size) const;
  bool charge(uint64_t size);
  void refund(uint64_t size);
  void free(const Block& block) noexcept;
  uint64_t idle_allowance() const;

  Device& device_;
  mutable std::mutex mutex_;  // guards the rest
  std::vector<Block> idle_;   // oldest first
  uint64_t idle_bytes_ = 0;
  uint64_t held_bytes_ = 0;  // idle or not
  uint64_t peak_busy_bytes_ = 0;
};

}  // namespace pp::runtime

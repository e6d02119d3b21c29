// Finds room on a device for one launch, evicting what the launch does not need.
#pragma once

#include <chrono>
#include <span>

#include "memory/buffer.hpp"
#include "support/arena.hpp"

namespace pp::runtime {

// Before another try at room that other threads hold.
constexpr std::chrono::microseconds kContentionPause{100};

// A buffer of a launch, and the least range around all that the launch touches in it.
struct BufferUse {
  Buffer* buffer;
  Range touched;

  Range window() const { return {touched.begin - touched.begin % kAlignment, touched.end}; }
};

// Lives while the launch holds its buffers' locks, and then gives the scratch back for reuse.
class Residency {
 public:
  // `queue` is the one that the launch will use.
  Residency(Device& device, std::span<const BufferUse> uses,
            std::span<const uint64_t> scratch_sizes, Arena& arena, size_t queue = kMainQueue)
      : device_(device),
        request_{.scratch_queue = queue},
        uses_(uses),
        scratch_sizes_(scratch_sizes),
        scratch_(arena.take<Block>(scratch_sizes.size())) {}
  Residency(const Residency&) = delete;
  Residency& operator=(const Residency&) = delete;
  ~Residency() { return_scratch(); }

  // Whatever it allocates from now on has no bytes to spare.
  void waste_nothing() { request_.is_exact = true; }
  // Even where whole buffers would fit.
  void hold_only_windows() { holds_only_windows_ = !device_.in_place(); }

  // Gives every buffer a replica that covers its use. Returns false if the room is held by another
  // thread's buffers: the caller should let go of its own locks, and try again.
  bool establish();

  std::span<Block> scratch() const { return scratch_; }
  // For a batch that is no barrier, and has followed the scratch's users.
  void commit_scratch(uint64_t serial);

 private:
  bool try_place(bool whole_buffers);
  bool try_attach(const BufferUse& use, Range window);
  bool try_widen(const BufferUse& use);
  Block allocate(uint64_t size, const BlockRequest& request);
  bool make_room();
  bool evict_one();
  void return_scratch() noexcept;

  Device& device_;
  BlockRequest request_;  // for scratch
  std::span<const BufferUse> uses_;
  std::span<const uint64_t> scratch_sizes_;
  std::span<Block> scratch_;
  size_t scratch_held_ = 0;
  Shortage shortage_ = Shortage::kDriver;  // of the latest allocation that failed
  bool holds_only_windows_ = false;
  bool contended_ = false;  // a buffer that could have been evicted was locked
};

}  // namespace pp::runtime

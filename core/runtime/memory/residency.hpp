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
  Residency(Device& device, std::span<const BufferUse> uses,
            std::span<const uint64_t> scratch_sizes, Arena& arena)
      : device_(device),
        uses_(uses),
        scratch_sizes_(scratch_sizes),
        scratch_(arena.take<Block>(scratch_sizes.size())) {}
  Residency(const Residency&) = delete;
  Residency& operator=(const Residency&) = delete;
  ~Residency() { return_scratch(); }

  // Gives every buffer a replica that covers its use. Returns false if the room is held by another
  // thread's buffers: the caller should let go of its own locks, and try again.
  bool establish();

  std::span<const Block> scratch() const { return scratch_; }

 private:
  bool try_place(bool whole_buffers);
  bool try_attach(const BufferUse& use, Range window);
  Block allocate(uint64_t size);
  bool make_room();
  bool evict_oldest();
  void return_scratch() noexcept;

  Device& device_;
  std::span<const BufferUse> uses_;
  std::span<const uint64_t> scratch_sizes_;
  std::span<Block> scratch_;
  size_t scratch_held_ = 0;
  Shortage shortage_ = Shortage::kDriver;  // of the latest allocation that failed
  bool contended_ = false;                 // a buffer that could have been evicted was locked
};

}  // namespace pp::runtime

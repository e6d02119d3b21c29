// Finds room on a device for one launch, evicting what the launch does not need.
#pragma once

#include <memory_resource>
#include <span>
#include <vector>

#include "memory/buffer.hpp"

namespace pp::runtime {

// A buffer of a launch, and the least range around all that the launch touches in it.
struct BufferUse {
  Buffer* buffer;
  Range touched;

  Range window() const { return {touched.begin - touched.begin % kAlignment, touched.end}; }
};

// Lives while the launch holds its buffers' locks, and then gives the scratch back for reuse.
class Residency {
 public:
  Residency(Device& device, std::span<const BufferUse> uses, std::pmr::memory_resource* arena)
      : device_(device), uses_(uses), scratch_(arena) {}
  Residency(const Residency&) = delete;
  Residency& operator=(const Residency&) = delete;
  ~Residency() { return_scratch(); }

  // Gives every buffer a replica that covers its use. Returns false if the room is held by another
  // thread's buffers: the caller should let go of its own locks, and try again.
  bool establish(std::span<const uint64_t> scratch_sizes);

  std::span<const Block> scratch() const { return scratch_; }

 private:
  bool try_place(std::span<const uint64_t> scratch_sizes, bool whole_buffers);
  bool try_attach(const BufferUse& use, Range window);
  Block allocate(uint64_t size);
  bool make_room();
  bool evict_oldest();
  void return_scratch() noexcept;

  Device& device_;
  std::span<const BufferUse> uses_;
  std::pmr::vector<Block> scratch_;
  Shortage shortage_ = Shortage::kDriver;  // of the latest allocation that failed
  bool contended_ = false;                 // a buffer that could have been evicted was locked
};

}  // namespace pp::runtime

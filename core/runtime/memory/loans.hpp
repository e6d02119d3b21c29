// The memory that a context shares with its application: borrowed, imported or exported. Each byte
// belongs to at most one buffer, or two buffers would each think that their own copy was current.
#pragma once

#include <perfport/core.h>

#include <condition_variable>
#include <map>
#include <mutex>
#include <span>

#include "memory/range_set.hpp"

namespace pp::runtime {

class Buffer;
class Context;
class Device;

// Bytes of a driver's allocation. Those of allocation 0 are addresses, the host's or a device's.
struct Extent {
  uintptr_t allocation = 0;
  Range bytes;
  uint64_t alignment = 0;  // of the allocation

  bool overlaps(const Extent& other) const {
    return allocation == other.allocation && bytes.overlaps(other.bytes);
  }
  std::pair<uintptr_t, uint64_t> start() const { return {allocation, bytes.begin}; }
  std::pair<uintptr_t, uint64_t> end() const { return {allocation, bytes.end}; }
};

// Checks that a span of host memory is a possible one.
Extent host_extent(const void* data, uint64_t offset, uint64_t size);

class Loans {
 public:
  void borrow(Context& context, std::span<const pp_host_span> spans, std::span<pp_view> views);
  // With no `importer`, the memory is borrowed.
  void lend(Context& context, Device* importer, std::span<const Extent> extents,
            std::span<pp_view> views);
  void end(const Buffer& buffer) noexcept;

  // Exported memory must not come back as a second buffer.
  void add_export(const Buffer& buffer, const Extent& extent);
  void remove_export(const Buffer& buffer) noexcept;

 private:
  Buffer& retain_buffer(Context& context, Device* importer, const Extent& extent);
  Buffer* find_overlapping(const Extent& extent) const;

  std::mutex mutex_;
  std::condition_variable ended_;
  std::map<std::pair<uintptr_t, uint64_t>, Buffer*> by_end_;
  std::map<const Buffer*, Extent> exports_;
};

}  // namespace pp::runtime

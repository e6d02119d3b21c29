// Calls from several threads on the same memory take turns.
//
// The core refuses loans that partly overlap, and returns the results of a shared loan only when
// its last holder lets go, which would be after the first call had returned. On a buffer it orders
// single launches, so the steps of two time loops would be interleaved.
#pragma once

#include <perfport/compiler.h>

#include <cstdint>
#include <thread>
#include <vector>

namespace pp::python {

struct Extent {
  uintptr_t begin;
  uintptr_t end;
  bool is_written;
  const pp_buffer* buffer = nullptr;  // in which they are offsets; without one they are addresses

  static Extent of(const void* data, uint64_t size, bool is_written) {
    const auto begin = reinterpret_cast<uintptr_t>(data);
    return {begin, begin + size, is_written};
  }
  static Extent of(const pp_view& view, bool is_written) {
    return {view.offset, view.offset + view.size, is_written, view.buffer};
  }
  static Extent of(const pp_value& array, bool is_written) {
    return array.kind == PP_VALUE_HOST ? of(array.as.host.data, array.as.host.size, is_written)
                                       : of(array.as.buffer, is_written);
  }

  bool contains(const Extent& other) const {
    return buffer == other.buffer && begin <= other.begin && other.end <= end;
  }
};

class Claim {
 public:
  // Waits for the earlier claims that overlap these, unless both only read the very same bytes.
  explicit Claim(std::vector<Extent> extents);
  Claim(const Claim&) = delete;
  Claim& operator=(const Claim&) = delete;
  ~Claim();

  static void forget_all();

 private:
  const Claim* find_obstacle() const;

  std::vector<Extent> extents_;
  std::thread::id thread_ = std::this_thread::get_id();
};

}  // namespace pp::python

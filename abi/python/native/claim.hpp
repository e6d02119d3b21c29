// Calls from several threads on the same memory take turns.
//
// The core refuses loans that partly overlap, and returns the results of a shared loan only when
// its last holder lets go, which would be after the first call had returned.
#pragma once

#include <cstdint>
#include <thread>
#include <vector>

namespace pp::python {

struct Extent {
  uintptr_t begin;
  uintptr_t end;
  bool is_written;

  static Extent of(const void* data, uint64_t size, bool is_written) {
    const auto begin = reinterpret_cast<uintptr_t>(data);
    return {begin, begin + size, is_written};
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

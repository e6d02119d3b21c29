// plugin_algorithms.h as a C++ class. That header holds the contracts; here a failure, and a
// problem that is declined, is an exception. It is C++17, for nvcc's sake.
#pragma once

#include <perfport/plugin_algorithms.h>

#include <cstddef>
#include <cstdint>
#include <memory>
#include <stdexcept>
#include <type_traits>

namespace pp::vendor {

[[noreturn]] inline void decline(const char* reason) {
  throw std::runtime_error(reason);
}

inline void require(bool condition, const char* reason) {
  if (!condition) {
    decline(reason);
  }
}

struct Call {
  const pp_problem& problem;
  void* stream = nullptr;
  const pp_native_binding* arrays = nullptr;  // null while planning
  std::uint64_t scratch_bytes = 0;

  bool has(std::uint32_t flag) const { return (problem.flags & flag) != 0; }

  // For a driver whose memory is addresses.
  template <typename T>
  T* array(std::size_t index) const {
    if (arrays == nullptr) {
      return nullptr;
    }
    return reinterpret_cast<T*>(static_cast<char*>(arrays[index].memory) + arrays[index].origin);
  }

  void* scratch() const { return scratch_bytes != 0 ? array<char>(problem.array_count) : nullptr; }

  template <typename T>
  T scalar(std::size_t index) const {
    if constexpr (std::is_floating_point_v<T>) {
      return static_cast<T>(problem.scalars[index].f);
    } else {
      return static_cast<T>(problem.scalars[index].u);
    }
  }
};

class Library {
 public:
  Library() = default;
  Library(const Library&) = delete;
  Library& operator=(const Library&) = delete;
  virtual ~Library() = default;

  // Returns the bytes of scratch.
  virtual std::uint64_t plan(const pp_problem& problem) = 0;
  virtual void run(const Call& call) = 0;
  virtual bool is_default(const pp_problem& /*problem*/) { return true; }
};

// Each library defines this.
std::unique_ptr<Library> open_library(const pp_device_info& device, void* driver_context);

}  // namespace pp::vendor

// What every function of the C API does with its caller's arguments and state.
#pragma once

#include <algorithm>
#include <cfenv>
#include <cstring>

#include "support/error.hpp"

namespace pp::compiler {

inline void require(bool condition, const char* message) {
  if (!condition) {
    throw Error(PP_ERROR_INVALID_ARGUMENT, message);
  }
}

// A caller's struct may be shorter or longer than ours.
template <typename Sized>
Sized read_sized(const Sized* given) {
  require(given != nullptr && given->struct_size >= sizeof(size_t),
          "a description is null, or its struct_size is not set");
  Sized whole = {};
  std::memcpy(&whole, given, std::min(given->struct_size, sizeof whole));
  return whole;
}

template <typename Sized>
void write_sized(Sized* wanted, Sized whole) {
  require(wanted != nullptr && wanted->struct_size >= sizeof(size_t),
          "an output is null, or its struct_size is not set");
  whole.struct_size = wanted->struct_size;
  std::memcpy(wanted, &whole, std::min(wanted->struct_size, sizeof whole));
}

// Folding and host code must round as C does, even if the caller flushes subnormals to zero.
class DefaultFloatingPoint {
 public:
  DefaultFloatingPoint() {
    fegetmode(&saved_);
    fesetmode(FE_DFL_MODE);
  }
  DefaultFloatingPoint(const DefaultFloatingPoint&) = delete;
  ~DefaultFloatingPoint() { fesetmode(&saved_); }

 private:
  femode_t saved_ = {};
};

}  // namespace pp::compiler

// Failures as exceptions, and ownership of the C interface's handles.
#ifndef PERFPORT_CPP_HANDLE_HPP
#define PERFPORT_CPP_HANDLE_HPP

#if __cplusplus < 201703L
#error "perfport's C++ headers need C++17"
#endif

#include <perfport/core.h>

#include <exception>
#include <stdexcept>
#include <string>
#include <type_traits>
#include <utility>

namespace pp {

class Error : public std::runtime_error {
 public:
  Error(pp_status status, const std::string& message)
      : std::runtime_error(message), status_(status) {}

  pp_status status() const noexcept { return status_; }

 private:
  pp_status status_;
};

// Throws the failure of the C function that was just called.
inline void check(pp_status status) {
  if (status != PP_OK) {
    throw Error(status, pp_last_error());
  }
}

// The sized struct that a C function fills through its last parameter:
//   auto info = pp::query<pp_device_info>(pp_device_get_info, device);
template <typename Struct, typename Getter, typename... Arguments>
Struct query(Getter getter, Arguments... arguments) {
  Struct result = {};
  result.struct_size = sizeof result;
  check(getter(arguments..., &result));
  return result;
}

namespace detail {

[[noreturn]] inline void refuse(const std::string& message) {
  throw Error(PP_ERROR_INVALID_ARGUMENT, message);
}

// One reference. Copies share the object.
template <typename T, auto Retain, auto Release>
class Handle {
 public:
  Handle(const Handle& other) noexcept : Handle(other.raw_) {}
  Handle(Handle&& other) noexcept : raw_(std::exchange(other.raw_, nullptr)) {}
  Handle& operator=(Handle other) noexcept {
    std::swap(raw_, other.raw_);
    return *this;
  }
  ~Handle() { Release(raw_); }

  // For the C interface. Null after a move.
  T* get() const noexcept { return raw_; }

 protected:
  Handle() = default;
  explicit Handle(T* raw) noexcept : raw_(raw) {
    if (raw_ != nullptr) {
      Retain(raw_);
    }
  }

  T* raw_ = nullptr;
};

// Gives the result of `body`, and calls `end`, which returns a status, however `body` leaves. This
// is a function and not a destructor, which could not report a failure while an exception passes.
// If both fail, the failure of `end` is thrown with that of `body` nested in it.
template <typename Body, typename End>
auto scoped(Body body, End end) {
  const auto guarded = [&] {
    try {
      return body();
    } catch (...) {
      if (const pp_status status = end(); status != PP_OK) {
        std::throw_with_nested(Error(status, pp_last_error()));
      }
      throw;
    }
  };
  if constexpr (std::is_void_v<decltype(body())>) {
    guarded();
    check(end());
  } else {
    auto result = guarded();
    check(end());
    return result;
  }
}

}  // namespace detail
}  // namespace pp

#endif

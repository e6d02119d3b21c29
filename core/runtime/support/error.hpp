// Failures inside the runtime, and the thread's message that carries them across the C API.
#pragma once

#include <perfport/base.h>

#include <concepts>
#include <stdexcept>
#include <string>
#include <string_view>

namespace pp::runtime {

inline void append(std::string& text, std::string_view part) {
  text += part;
}

void append(std::string& text, std::integral auto number) {
  text += std::to_string(number);
}

// Joins strings and integers.
template <typename... Parts>
std::string concat(const Parts&... parts) {
  std::string text;
  (append(text, parts), ...);
  return text;
}

inline const char* or_empty(const char* text) {
  return text != nullptr ? text : "";
}

class Error : public std::runtime_error {
 public:
  Error(pp_status status, const std::string& message)
      : std::runtime_error(message), status_(status) {}

  pp_status status() const { return status_; }

 private:
  pp_status status_;
};

template <typename... Parts>
[[noreturn, gnu::cold, gnu::noinline]] void fail(pp_status status, const Parts&... parts) {
  throw Error(status, concat(parts...));
}

// Checks what a caller passed. The message is only built on failure.
template <typename... Parts>
void require(bool condition, const Parts&... parts) {
  if (!condition) {
    fail(PP_ERROR_INVALID_ARGUMENT, parts...);
  }
}

const char* last_error() noexcept;
pp_status set_last_error(pp_status status, const char* message) noexcept;

}  // namespace pp::runtime

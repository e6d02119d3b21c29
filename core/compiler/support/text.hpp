#pragma once

#include <concepts>
#include <string>
#include <string_view>
#include <vector>

namespace pp::compiler {

inline void append_text(std::string& out, std::string_view text) {
  out += text;
}
inline void append_text(std::string& out, char letter) {
  out += letter;
}
template <std::integral T>
void append_text(std::string& out, T number) {
  out += std::to_string(number);
}

// Joins strings and integers. Unlike a stream, it ignores the host's locale.
template <typename... Parts>
std::string cat(const Parts&... parts) {
  std::string out;
  (append_text(out, parts), ...);
  return out;
}

inline std::string join(const std::vector<std::string>& parts, std::string_view separator) {
  std::string out;
  for (size_t i = 0; i < parts.size(); i++) {
    out += i == 0 ? "" : separator;
    out += parts[i];
  }
  return out;
}

}  // namespace pp::compiler

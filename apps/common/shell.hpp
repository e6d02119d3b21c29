// Commands that the tools print for the user to copy.
#pragma once

#include <algorithm>
#include <cctype>
#include <string>

namespace pp::apps {

// Quoted, if a shell needs that.
inline std::string shell_word(const std::string& word) {
  const auto is_plain = [](unsigned char c) {
    return std::isalnum(c) != 0 ||
           std::string_view("_@%+=:,./-").find(static_cast<char>(c)) != std::string::npos;
  };
  if (!word.empty() && std::ranges::all_of(word, is_plain)) {
    return word;
  }
  std::string quoted = "'";
  for (const char c : word) {
    quoted += c == '\'' ? "'\\''" : std::string_view(&c, 1);
  }
  return quoted + "'";
}

}  // namespace pp::apps

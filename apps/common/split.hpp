#pragma once

#include <string>
#include <vector>

namespace pp::apps {

// The items of a list such as "4x5", empty ones too.
inline std::vector<std::string> split(const std::string& text, char separator) {
  std::vector<std::string> items(1);
  for (const char character : text) {
    if (character == separator) {
      items.emplace_back();
    } else {
      items.back() += character;
    }
  }
  return items;
}

}  // namespace pp::apps

#pragma once

namespace pp::compiler {

// Unlike isalnum, it ignores the locale.
constexpr bool is_word_letter(char letter) {
  return (letter >= 'a' && letter <= 'z') || (letter >= 'A' && letter <= 'Z') ||
         (letter >= '0' && letter <= '9') || letter == '_';
}

}  // namespace pp::compiler

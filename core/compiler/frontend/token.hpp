#pragma once

#include <algorithm>
#include <string>
#include <string_view>

#include "support/error.hpp"

namespace pp::compiler::frontend {

enum class TokenKind : uint8_t {
  Word,  // an identifier or a keyword
  Number,
  Character,
  String,
  Punctuator,
  PragmaBegin,  // its text is "omp" or "acc"
  PragmaEnd,
  End,
};

struct Token {
  TokenKind kind = TokenKind::End;
  std::string text;
  Position position;
};

// Whether `word` is one of `words`, which spaces separate.
constexpr bool is_among(std::string_view word, std::string_view words) {
  while (!words.empty()) {
    const size_t length = std::min(words.find(' '), words.size());
    if (words.substr(0, length) == word) {
      return true;
    }
    words.remove_prefix(std::min(length + 1, words.size()));
  }
  return false;
}

}  // namespace pp::compiler::frontend

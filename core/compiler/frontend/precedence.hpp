// C's binary operators, for expressions and for #if.
#pragma once

#include <array>

#include "frontend/token.hpp"

namespace pp::compiler::frontend {

// Higher binds tighter; 0 is for what is no binary operator.
inline size_t precedence_of(std::string_view text) {
  constexpr std::array kLevels = {"||",    "&&",        "|",     "^",   "&",
                                  "== !=", "< > <= >=", "<< >>", "+ -", "* / %"};
  for (size_t level = 0; level < kLevels.size(); level++) {
    if (is_among(text, kLevels[level])) {
      return level + 1;
    }
  }
  return 0;
}

}  // namespace pp::compiler::frontend

// The formats of printf, which the front end checks and the host follows.
#pragma once

#include <string>
#include <string_view>
#include <vector>

#include "ir/type.hpp"
#include "support/error.hpp"

namespace pp::compiler {

// Plain text, and the conversion after it if there is one.
struct FormatPiece {
  std::string text;
  std::string options;  // flags, width and precision, as written
  char letter = '\0';
  Type type = Type::Void;  // that the number is converted to; Void for a string

  int stars() const;  // the int arguments that come before the value
  // With `stars` in place. `number` is of `type`.
  std::string show(const std::vector<int>& stars, Scalar number, const std::string& string) const;
};

// Throws a SourceError for a conversion that is malformed or not supported.
std::vector<FormatPiece> parse_format(std::string_view format, const Position& position);

// Wider fields are refused, rather than filling the memory with spaces.
constexpr int kWidestField = 1 << 20;

}  // namespace pp::compiler

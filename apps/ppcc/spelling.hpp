// How a generated header writes types, lists and functions.
#pragma once

#include <perfport/compiler.h>

#include <string>
#include <vector>

namespace pp::apps {

using Strings = std::vector<std::string>;

struct Spelling {
  std::string c;
  std::string code;    // "PP_TYPE_F64"
  std::string suffix;  // Of call.h's array types.
  std::string maker;   // Of a scalar's pp_value.
  std::string field;   // Of a pp_scalar.
};

// The part of a header for C and C++ alike, and that for C++17.
struct Text {
  std::string c;
  std::string cpp;
};

Spelling spell(pp_type type, bool is_plain_char = false);  // of a number

// One item a line, between parentheses or braces.
std::string list(const Strings& items);

// An inline function.
std::string define(const std::string& result, const std::string& name, const Strings& parameters,
                   const std::string& body);

}  // namespace pp::apps

#pragma once

#include <perfport/compiler.h>

#include <cstddef>
#include <cstdint>
#include <span>
#include <string>

#include "language/harness/case_file.hpp"

namespace pp::test {

// As a floating value too this is huge, so no tolerance hides it.
constexpr std::byte kPoison{0x7b};

// With this name among a call's values, no `float` is subnormal or next to it.
constexpr const char* kNoTinyFloats = "no tiny floats";

// Fills an array as `pattern`, such as "random(0,n-1)", says. Equal seeds give equal elements.
void fill(std::span<std::byte> bytes, pp_type type, const std::string& pattern,
          const Values& values, std::uint64_t seed);

}  // namespace pp::test

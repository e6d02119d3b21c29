#pragma once

#include <cstdint>
#include <string_view>

#include "language/harness/case_file.hpp"

namespace pp::test {

// The value of an integer expression such as "(n+1)*m", whose names are looked up in `values`.
std::int64_t evaluate(std::string_view text, const Values& values);

}  // namespace pp::test

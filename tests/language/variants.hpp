// Checks the variants that tuning tries against serial gcc.
#pragma once

#include <string>

#include "language/running.hpp"

namespace pp::test {

// What is wrong, or "". `context` is under PP_TUNING_AHEAD. With `wants_same_bits`, the variants of
// an `exact` call must agree with each other even where its tolerance would let them differ.
std::string check_variants(pp_context* context, const Case& test_case, const Oracle& oracle,
                           const Call& call, const Target& target, bool wants_same_bits);

}  // namespace pp::test

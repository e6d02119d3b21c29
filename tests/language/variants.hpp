// Checks the variants that tuning tries against serial gcc.
#pragma once

#include <string>

#include "language/running.hpp"

namespace pp::test {

// What is wrong, or "". `context` is under PP_TUNING_AHEAD. With `wants_same_bits`, the variants of
// an `exact` call must agree with each other even where its tolerance would let them differ. A
// stencil has more variants than other loops, and shares its line with its single steps. For one,
// pass `stencil_variants`, which gets the names of those that ran.
std::string check_variants(pp_context* context, const Case& test_case, const Oracle& oracle,
                           const Call& call, const Target& target, bool wants_same_bits,
                           std::string* stencil_variants = nullptr);

// Whether a call under PP_CALL_EXPLAIN ran a stencil schedule.
bool has_stencil(const Outcome& outcome);

}  // namespace pp::test

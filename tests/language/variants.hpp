// Checks the variants that tuning tries against serial gcc.
#pragma once

#include "language/running.hpp"

namespace pp::test {

// PP_TEST_ALL_VARIANTS: every call of every case, rather than a sample.
bool wants_all_variants();

// `context` is under PP_TUNING_AHEAD.
void expect_every_variant_right(pp_context* context, const Case& test_case, const Target& target);

}  // namespace pp::test

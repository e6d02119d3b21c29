// Each function describes how `actual` differs from `expected`, or returns "". Floating values may
// be off by tolerance * max(1, |expected|); at 0 only NaNs may have other bits.
#pragma once

#include <perfport/compiler.h>

#include <string>

#include "language/harness/arguments.hpp"

namespace pp::test {

std::string difference(pp_type type, pp_scalar expected, pp_scalar actual, double tolerance);

// These look at the guard zones of `actual` too.
std::string difference(const Block& expected, const Block& actual, double tolerance);
std::string difference(const Arguments& expected, const Arguments& actual, double tolerance);

}  // namespace pp::test

// Made-up arguments, for making code before any call.
#pragma once

#include "analysis/facts.hpp"

namespace pp::compiler {

constexpr int64_t kTypicalExtent = 4096;

// Every integer is `extent`, and every array is aligned and longer than any index.
Arguments typical_arguments(const Nest& nest, int64_t extent = kTypicalExtent);

}  // namespace pp::compiler

#pragma once

#include "analysis/nest.hpp"

namespace pp::compiler {

// Numbers the accesses and loops of the nest's body, and fills its tables.
void collect_accesses(Nest& nest);

// Whether every iteration of `loop` that runs these two stores at one address stores one value.
bool store_same_value(const Nest& nest, const Access& first, const Access& second, int loop);

}  // namespace pp::compiler

#pragma once

#include "ir/stmt.hpp"

namespace pp::compiler::wgsl {

// Leaves only expressions that WGSL can evaluate whole: shallow ones, with no effect and with
// nothing costly on a side that may not be chosen. Unchosen loads and divisions stay, since neither
// can fault. A loop's end and step become values that its body does not change.
Block lower_expressions(const Block& body);

}  // namespace pp::compiler::wgsl

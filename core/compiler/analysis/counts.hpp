// The count of a loop between two signed 64-bit values is `low <= high ? high - low : 0`, since the
// difference overflows for an empty range such as LONG_MAX to LONG_MIN.
#pragma once

#include "ir/stmt.hpp"

namespace pp::compiler {

// Drops that test where an end follows the counter of a loop around, and so is no such extreme.
// Triangles and tiles are recognised by their plain counts.
void drop_count_guards(Block& block);

}  // namespace pp::compiler

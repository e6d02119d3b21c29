#pragma once

#include "schedule/survey.hpp"

namespace pp::compiler {

// The stores that should bypass a CPU's caches. An ordinary store first reads the line that it
// overwrites, which is wasted on an array that is too large to stay there. Strips are aligned for
// the first of them.
std::vector<int> choose_streams(const Survey& survey, const Leaning& leaning);

}  // namespace pp::compiler

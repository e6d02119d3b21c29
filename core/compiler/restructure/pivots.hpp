#pragma once

#include "restructure/arrangement.hpp"

namespace pp::compiler {

// In `for j: d[i][j] = min(d[i][j], d[i][k] + ...)`, every trip reads the element that trip k
// stores. That trip can run first and the others together, each with the value that it would have
// seen. Nothing if no inner loop has this form.
std::optional<Arrangement> peel_pivot(const Nest& nest);

}  // namespace pp::compiler

// The algorithms on the device "reference": the serial code of primitives.h.
#pragma once

#include <perfport/plugin_algorithms.h>

#include <functional>

namespace pp::algorithms {

// The user's operator, or predicate of an element and the parameter, whose result is in `i`.
using UserFunction = std::function<pp_scalar(pp_scalar, pp_scalar)>;

// `arrays` are host memory. Unlike a vendor's library, this also takes empty arrays, an alpha of
// zero and a user's function, and it checks indices whatever the flags say.
void run_serially(const pp_problem& problem, void* const* arrays, const UserFunction& function);

}  // namespace pp::algorithms

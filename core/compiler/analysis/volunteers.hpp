// Loops with no directive between the parallel loops of a time loop, such as those that set a
// boundary. On the host they would fetch the arrays from the device at every step.
#pragma once

#include "ir/stmt.hpp"

namespace pp::compiler {

// Whether the loop should be offered to the device, as under `acc kernels`. It is then just as safe
// there: it has no index to be trusted, and needs nothing of a device that its neighbours do not.
bool can_volunteer(const Stmt& loop, const Stmt& time_loop);

}  // namespace pp::compiler

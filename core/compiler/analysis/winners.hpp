#pragma once

#include "analysis/nest.hpp"

namespace pp::compiler {

// A variable that only ever takes constants and counters, such as the place of a minimum, stays
// among their values. Clamping it to those in each index changes nothing, but lets interval
// analysis bound the access, which then needs no check on the device.
void bound_winners(Nest& nest);

}  // namespace pp::compiler

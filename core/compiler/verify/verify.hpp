#pragma once

#include "exec/executable.hpp"
#include "exec/job.hpp"

namespace pp::compiler {

// One call of the function, in which the reference runs each loop first, from the same inputs as
// the device. Throws at the first race, index out of range, or difference.
Scalar verify_call(Executable& executable, const pp_call_desc& call, const Job& job);

}  // namespace pp::compiler

#pragma once

#include "exec/executable.hpp"

namespace pp::compiler {

// One call of the function, on devices or on the reference.
Scalar call_function(Executable& executable, const pp_call_desc& call);

}  // namespace pp::compiler

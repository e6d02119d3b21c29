// What to make of a launch that the core did not take.
#pragma once

#include <perfport/base.h>

#include "analysis/nest.hpp"

namespace pp::compiler {

// Whether the core refused a launch for being what it is, where smaller ones might run.
bool is_refusal(pp_status status);

// For a launch that the core refused just now.
[[noreturn]] void raise_launch_failure(pp_status status, const Nest& nest);

}  // namespace pp::compiler

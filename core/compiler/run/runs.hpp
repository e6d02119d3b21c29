// The two ways to run a call whose arguments have been checked. Each gives its result.
#pragma once

#include "run/call.hpp"
#include "run/invocation.hpp"

namespace pp::compiler {

constexpr std::string_view kReference = "reference";

Scalar run_on_reference(Executable& executable, Invocation& invocation, const pp_call_desc& call,
                        Inspector* inspector);

Scalar run_on_devices(Executable& executable, Invocation& invocation, const pp_call_desc& call,
                      const Job& job, Inspector* inspector);

}  // namespace pp::compiler

// A stage as an entry point that follows the calling convention of base.h.
#pragma once

#include "schedule/schedule.hpp"

namespace pp::compiler::wgsl {

// Throws PP_ERROR_UNSUPPORTED, with the reason, for what WGSL cannot express.
std::string print_entry(const std::string& name, const Schedule& schedule, const Stage& stage,
                        const std::vector<Variable>& scalars);

}  // namespace pp::compiler::wgsl

#pragma once

#include <perfport/sdk/backend.hpp>

namespace pp::opencl {

std::string compiler_identity(const std::string& target);

// Gives the driver's program binary. The target must be that of a device in this machine.
std::string compile(const sdk::CompileRequest& request);

}  // namespace pp::opencl

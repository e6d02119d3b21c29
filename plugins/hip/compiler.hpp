#pragma once

#include <perfport/sdk/backend.hpp>

namespace pp::hip {

std::string compiler_identity(const std::string& target);

// Gives a code object. It needs no card.
std::string compile(const sdk::CompileRequest& request);

}  // namespace pp::hip

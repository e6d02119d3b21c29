#pragma once

#include <perfport/sdk/backend.hpp>

namespace pp::cuda {

std::string compiler_identity(const std::string& target);

// Gives a cubin, or PTX for a card that is newer than NVRTC. It needs no driver.
std::string compile(const sdk::CompileRequest& request);

}  // namespace pp::cuda

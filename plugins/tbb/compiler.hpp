#pragma once

#include <perfport/sdk/backend.hpp>
#include <perfport/sdk/host.hpp>

namespace pp::tbb {

// The path of the system's C compiler. Throws PP_ERROR_NOT_FOUND, saying what to install.
std::string find_compiler();

std::string compiler_identity(const std::string& target);

// Gives a shared library. A target other than the native one is a name that -march accepts.
std::string compile(const sdk::CompileRequest& request);

}  // namespace pp::tbb

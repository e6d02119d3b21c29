#pragma once

#include <perfport/sdk/backend.hpp>
#include <perfport/sdk/host.hpp>

namespace pp::tbb {

// The path of the system's C compiler. Throws, saying what to install, if there is none.
std::string find_compiler();

// The target that stands for exactly this CPU: its feature level and a digest of all its features.
std::string native_target(const sdk::HostCpu& cpu);

std::string compiler_identity(const std::string& target);

// Gives a shared library. A target other than the native one is a name that -march accepts.
std::string compile(const sdk::CompileRequest& request);

}  // namespace pp::tbb

#include "pocl.hpp"

#include <unistd.h>

#include <cstdlib>
#include <perfport/sdk/host.hpp>
#include <sstream>

namespace pp::opencl {
namespace {

// 5.0 and 6.0 miscompile barriers depending on where their compiler's objects lie in memory, and
// 7.1 miscompiles plain loops. No change to our source is known to make them safe. To admit a later
// release, run the random programs on it, above all the shapes contraction, rows and gang.
constexpr long kFirstFaultyMajor = 5;

// Searches as the Clang inside PoCL does: empty elements are skipped, and PATH has no default.
bool has_linker() {
  std::istringstream folders(sdk::environment_variable("COMPILER_PATH") + ':' +
                             sdk::environment_variable("PATH"));
  for (std::string folder; std::getline(folders, folder, ':');) {
    if (!folder.empty() && access((folder + "/ld").c_str(), X_OK) == 0) {
      return true;
    }
  }
  return false;
}

}  // namespace

std::optional<Obstacle> find_pocl_obstacle(cl_device_id device) {
  if (!is_pocl_on_cpu(device)) {
    return std::nullopt;
  }
  const std::string left_out = "PoCL's CPU device is left out, since ";
  if (const std::string version = device_text(device, CL_DRIVER_VERSION);
      std::strtol(version.c_str(), nullptr, 10) >= kFirstFaultyMajor) {
    return Obstacle{left_out + "releases from 5.0 on miscompile some loops, and this is " + version,
                    "use the tbb plugin for the CPU"};
  }
  // PoCL links each CPU kernel at its first launch, and aborts the process if that fails.
  if (!has_linker()) {
    return Obstacle{left_out + "it needs a linker and ld is not on PATH",
                    "install a linker (apt install binutils)"};
  }
  return std::nullopt;
}

}  // namespace pp::opencl

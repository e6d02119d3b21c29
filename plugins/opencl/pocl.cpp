#include "pocl.hpp"

#include <unistd.h>

#include <perfport/sdk/host.hpp>
#include <sstream>

namespace pp::opencl {
namespace {

// These releases take a lane's own value for one that its whole group shares, depending on where
// their compiler's objects happen to lie in memory. The same source is right in one process and
// wrong in the next, so neither a change to it nor a check of one kernel makes them safe.
bool miscompiles_barriers(const std::string& version) {
  return version.starts_with("5.") || version.starts_with("6.");
}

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
      miscompiles_barriers(version)) {
    return Obstacle{left_out + "PoCL " + version + " miscompiles kernels with barriers",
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

#include "nvrtc.hpp"

#include <dlfcn.h>

#include <algorithm>
#include <optional>
#include <perfport/sdk/host.hpp>
#include <sstream>

#include "driver.hpp"
#include "target.hpp"

namespace pp::cuda {
namespace {

using Names = std::vector<std::string>;

// For each major version, newest first: the folders of PP_NVRTC_PATH, the loader's own search, and
// the places of toolkits.
std::vector<Names> candidates() {
  if (const std::string named = sdk::environment_variable("PP_NVRTC"); !named.empty()) {
    return {Names{named}};
  }
  std::vector<Names> versions;
  for (const char* soname : {"libnvrtc.so.13", "libnvrtc.so.12"}) {
    Names& names = versions.emplace_back();
    std::istringstream folders(sdk::environment_variable("PP_NVRTC_PATH"));
    for (std::string folder; std::getline(folders, folder, ':');) {
      if (!folder.empty()) {
        names.push_back(folder + "/" + soname);
      }
    }
    names.emplace_back(soname);
    for (const std::string& toolkit :
         {sdk::environment_variable("CUDA_PATH"), sdk::environment_variable("CUDA_HOME"),
          std::string("/usr/local/cuda"), std::string("/opt/cuda")}) {
      if (!toolkit.empty()) {
        names.insert(names.end(), {toolkit + "/lib64/" + soname, toolkit + "/lib/" + soname});
      }
    }
  }
  return versions;
}

Nvrtc load(const Names& names) {
  const Nvrtc api{Library(names)};
  // NVRTC opens its other half by name alone, which fails if the loader does not search its folder.
  const std::string path = api.library.path();
  const std::string builtins =
      path.substr(0, path.rfind('/')) + "/libnvrtc-builtins.so." + format_version(api.version());
  dlopen(builtins.c_str(), RTLD_NOW | RTLD_LOCAL);
  return api;
}

// 0 if there is none. Asking does not start it.
int driver_version() {
  int version = 0;
  try {
    const decltype(&cuDriverGetVersion) get = open_driver_library().required("cuDriverGetVersion");
    return get(&version) == CUDA_SUCCESS ? version : 0;
  } catch (const sdk::Error&) {
    return 0;
  }
}

// The newest architecture that NVRTC knows and that is no later than the card; 0 if there is none.
int nearest_architecture(const Nvrtc& api, int sm) {
  int count = 0;
  api.check(api.arch_count(&count));
  std::vector<int> ascending(count);
  api.check(api.archs(ascending.data()));
  const auto newer = std::ranges::upper_bound(ascending, sm);
  return newer == ascending.begin() ? 0 : *std::prev(newer);
}

// A driver loads cubins of all of its major version, but translates no PTX newer than itself.
std::string obstacle_for(const Nvrtc& api, bool makes_cubin, int driver) {
  if (driver == 0 ||
      (makes_cubin ? api.version() / 1000 <= driver / 1000 : api.version() <= driver)) {
    return "";
  }
  return api.name() + (makes_cubin ? " makes code" : " is older than the card, and makes PTX") +
         " that a driver for CUDA " + format_version(driver) +
         " cannot load; update the driver, or install NVRTC " + format_version(driver);
}

}  // namespace

void Nvrtc::check(nvrtcResult result) const {
  if (result != NVRTC_SUCCESS) {
    throw sdk::Error(PP_ERROR_COMPILE, std::string("NVRTC failed: ") + error_text(result));
  }
}

int Nvrtc::version() const {
  int major = 0;
  int minor = 0;
  check(get_version(&major, &minor));
  return 1000 * major + 10 * minor;
}

std::string Nvrtc::name() const {
  return "NVRTC " + format_version(version());
}

Compiler choose_compiler(int sm) {
  std::optional<Compiler> unloadable;
  std::string too_new;
  std::string tried;
  for (const Names& names : candidates()) {
    try {
      const Nvrtc api = load(names);
      const int nearest = nearest_architecture(api, sm);
      if (nearest == 0) {
        too_new = api.name() + " no longer compiles for " + target_name(sm);
        continue;
      }
      const bool makes_cubin =
          nearest == sm || std::ranges::count(binary_targets(sm), target_name(nearest)) != 0;
      Compiler compiler{api, (makes_cubin ? "sm_" : "compute_") + std::to_string(nearest),
                        obstacle_for(api, makes_cubin, driver_version())};
      if (compiler.obstacle.empty()) {
        return compiler;
      }
      unloadable = unloadable.value_or(compiler);
    } catch (const sdk::Error& error) {
      tried += (tried.empty() ? "" : "; ") + std::string(error.what());
    }
  }
  if (unloadable) {
    return *unloadable;
  }
  const std::string problem = too_new.empty() ? "NVRTC was not found (" + tried + "); install"
                                              : too_new + "; install an older";
  throw sdk::Error(PP_ERROR_NOT_FOUND, problem +
                                           " NVRTC, from the CUDA toolkit, the package libnvrtc12 "
                                           "or the wheel nvidia-cuda-nvrtc, or name its library "
                                           "in PP_NVRTC");
}

}  // namespace pp::cuda

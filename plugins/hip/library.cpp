#include "library.hpp"

#include <dlfcn.h>

#include <algorithm>
#include <perfport/sdk/host.hpp>

namespace pp::hip {
namespace {

constexpr const char* kInstall =
    "install ROCm 5.2 or later (on Debian or Ubuntu: apt install libamdhip64-5), "
    "or set ROCM_PATH to it";

constexpr const char* kRuntimes[] = {"libamdhip64.so.7", "libamdhip64.so.6", "libamdhip64.so.5",
                                     "libamdhip64.so"};

void* open_runtime() {
  // Two runtimes in one program would know nothing of each other's memory and streams.
  for (const char* name : kRuntimes) {
    if (void* handle = dlopen(name, RTLD_NOW | RTLD_NOLOAD)) {
      return handle;
    }
  }
  std::vector<std::string> folders = {"", "/opt/rocm/lib/"};  // "" is the loader's own search
  if (const std::string root = sdk::environment_variable("ROCM_PATH"); !root.empty()) {
    folders.insert(folders.begin(), root + "/lib/");
  }
  for (const std::string& folder : folders) {
    for (const char* name : kRuntimes) {
      if (void* handle = dlopen((folder + name).c_str(), RTLD_NOW)) {
        return handle;
      }
      // One that is there and broken is not passed over for another that nobody meant.
      if (const std::string error = dlerror();
          !error.starts_with(folder + name + ": cannot open")) {
        throw sdk::Error(
            PP_ERROR_NO_DEVICE, "cannot load " + folder + name + ": " + error,
            "put the libraries that it needs on LD_LIBRARY_PATH, or set ROCM_PATH to another ROCm");
      }
    }
  }
  throw sdk::Error(PP_ERROR_NO_DEVICE,
                   "ROCm's libamdhip64.so is not under ROCM_PATH, on the loader's path or in "
                   "/opt/rocm/lib",
                   kInstall);
}

}  // namespace

Library::Library(void* handle, const char* function) : handle_(handle) {
  Dl_info place{};
  dladdr((*this)[function].value, &place);
  file_ = std::filesystem::weakly_canonical(place.dli_fname);
}

Library Library::runtime() {
  return {open_runtime(), "hipInit"};
}

Library Library::compiler(const Library& runtime) {
  // Beside libamdhip64.so.6.3.42134 lies libhiprtc.so.6.3.42134. ROCm 5.2 has only the former.
  const std::string name = runtime.file().filename();
  const std::filesystem::path sibling =
      runtime.file().parent_path() /
      ("libhiprtc" + name.substr(std::min(name.rfind(".so"), name.size())));
  void* handle = dlopen(sibling.c_str(), RTLD_NOW);
  if (handle == nullptr) {
    const std::string error = dlerror();
    handle = runtime.handle_;
    if (dlsym(handle, "hiprtcCompileProgram") == nullptr) {
      throw sdk::Error(PP_ERROR_NOT_FOUND,
                       "ROCm's compiler, hiprtc, was not found; install it (" + error + ")");
    }
  }
  return {handle, "hiprtcCompileProgram"};
}

Library::Address Library::operator[](const char* name) const {
  void* address = dlsym(handle_, name);
  if (address == nullptr) {
    throw sdk::Error(PP_ERROR_NO_DEVICE, file_.string() + " has no " + name, kInstall);
  }
  return {address};
}

}  // namespace pp::hip

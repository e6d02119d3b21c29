#include "compiler.hpp"

#include <dlfcn.h>
#include <nvrtc.h>

#include <algorithm>
#include <charconv>
#include <perfport/sdk/host.hpp>

#include "library.hpp"

namespace pp::cuda {
namespace {

// The loader's own search comes first, then the places where toolkits are installed.
std::vector<std::string> nvrtc_candidates() {
  std::vector<std::string> names = {"libnvrtc.so.13", "libnvrtc.so.12"};
  const std::vector<std::string> sonames = names;
  std::vector<std::string> seen;
  for (const std::string& toolkit :
       {sdk::environment_variable("CUDA_PATH"), sdk::environment_variable("CUDA_HOME"),
        std::string("/usr/local/cuda"), std::string(PP_CUDA_TOOLKIT)}) {
    if (toolkit.empty() || std::ranges::find(seen, toolkit) != seen.end()) {
      continue;
    }
    seen.push_back(toolkit);
    for (const char* folder : {"/lib64/", "/lib/"}) {
      for (const std::string& soname : sonames) {
        names.push_back(toolkit + folder + soname);
      }
    }
  }
  return names;
}

struct Nvrtc {
  Library library{nvrtc_candidates(),
                  "NVRTC was not found; install the CUDA toolkit, or set CUDA_PATH to it"};

  decltype(&nvrtcVersion) get_version = library.required("nvrtcVersion");
  decltype(&nvrtcGetErrorString) error_text = library.required("nvrtcGetErrorString");
  decltype(&nvrtcGetNumSupportedArchs) arch_count = library.required("nvrtcGetNumSupportedArchs");
  decltype(&nvrtcGetSupportedArchs) archs = library.required("nvrtcGetSupportedArchs");
  decltype(&nvrtcCreateProgram) create = library.required("nvrtcCreateProgram");
  decltype(&nvrtcDestroyProgram) destroy = library.required("nvrtcDestroyProgram");
  decltype(&nvrtcCompileProgram) compile = library.required("nvrtcCompileProgram");
  decltype(&nvrtcGetProgramLogSize) log_size = library.required("nvrtcGetProgramLogSize");
  decltype(&nvrtcGetProgramLog) log = library.required("nvrtcGetProgramLog");
  decltype(&nvrtcGetCUBINSize) cubin_size = library.required("nvrtcGetCUBINSize");
  decltype(&nvrtcGetCUBIN) cubin = library.required("nvrtcGetCUBIN");
  decltype(&nvrtcGetPTXSize) ptx_size = library.required("nvrtcGetPTXSize");
  decltype(&nvrtcGetPTX) ptx = library.required("nvrtcGetPTX");

  // NVRTC opens its other half by name alone, which fails if the loader does not search its folder.
  Nvrtc() {
    const auto [major, minor] = version();
    const std::string path = library.path();
    const std::string builtins = path.substr(0, path.rfind('/')) + "/libnvrtc-builtins.so." +
                                 std::to_string(major) + '.' + std::to_string(minor);
    dlopen(builtins.c_str(), RTLD_NOW | RTLD_LOCAL);
  }

  void check(nvrtcResult result) const {
    if (result != NVRTC_SUCCESS) {
      throw sdk::Error(PP_ERROR_COMPILE, std::string("NVRTC failed: ") + error_text(result));
    }
  }

  std::pair<int, int> version() const {
    std::pair<int, int> number;
    check(get_version(&number.first, &number.second));
    return number;
  }

  std::string name() const {
    const auto [major, minor] = version();
    return "NVRTC " + std::to_string(major) + '.' + std::to_string(minor);
  }
};

const Nvrtc& nvrtc() {
  static const Nvrtc instance;
  return instance;
}

class Program {
 public:
  explicit Program(const std::string& source) {
    api_.check(api_.create(&handle_, source.c_str(), "kernel.cu", 0, nullptr, nullptr));
  }
  Program(const Program&) = delete;
  Program& operator=(const Program&) = delete;
  ~Program() { api_.destroy(&handle_); }

  void compile(const std::vector<std::string>& options) {
    std::vector<const char*> pointers;
    for (const std::string& option : options) {
      pointers.push_back(option.c_str());
    }
    const nvrtcResult result =
        api_.compile(handle_, static_cast<int>(pointers.size()), pointers.data());
    if (result != NVRTC_SUCCESS) {
      const std::string log = fetch(api_.log_size, api_.log);
      throw sdk::Error(PP_ERROR_COMPILE, api_.name() + " failed (" + api_.error_text(result) +
                                             "):\n" + log.substr(0, log.find('\0')));
    }
  }

  // There is no cubin for a virtual architecture.
  std::string binary() const {
    const std::string cubin = fetch(api_.cubin_size, api_.cubin);
    return cubin.empty() ? fetch(api_.ptx_size, api_.ptx) : cubin;
  }

 private:
  std::string fetch(decltype(Nvrtc::log_size) get_size, decltype(Nvrtc::log) get) const {
    size_t size = 0;
    api_.check(get_size(handle_, &size));
    std::string bytes(size, '\0');
    if (size != 0) {
      api_.check(get(handle_, bytes.data()));
    }
    return bytes;
  }

  const Nvrtc& api_ = nvrtc();
  nvrtcProgram handle_ = nullptr;
};

// The target itself if NVRTC knows it, or else the newest virtual architecture before it.
std::string architecture_for(const std::string& target) {
  int wanted = 0;
  if (target.starts_with("sm_")) {
    std::from_chars(target.data() + 3, target.data() + target.size(), wanted);
  }
  if (wanted <= 0) {
    throw sdk::Error(PP_ERROR_INVALID_ARGUMENT,
                     "'" + target + "' is not a CUDA target, such as sm_90");
  }
  const Nvrtc& api = nvrtc();
  int count = 0;
  api.check(api.arch_count(&count));
  std::vector<int> ascending(count);
  api.check(api.archs(ascending.data()));

  const auto newer = std::ranges::upper_bound(ascending, wanted);
  if (newer == ascending.begin()) {
    throw sdk::Error(PP_ERROR_UNSUPPORTED,
                     api.name() + " no longer compiles for " + target +
                         "; put an older toolkit's libraries first on LD_LIBRARY_PATH");
  }
  const int best = *std::prev(newer);
  return best == wanted ? target : "compute_" + std::to_string(best);
}

}  // namespace

std::string compiler_identity(const std::string& target) {
  // The file's name holds the patch level, which NVRTC does not report.
  return nvrtc().name() + ' ' + nvrtc().library.path() + ' ' + architecture_for(target);
}

std::string compile(const sdk::CompileRequest& request) {
  // NVRTC's defaults keep subnormals and round division and sqrt correctly.
  std::vector<std::string> options = {"--gpu-architecture=" + architecture_for(request.target)};
  if (!request.fusing) {
    options.emplace_back("--fmad=false");
  }
  // Its own cache would repeat the core's, and starts the driver.
  if (nvrtc().version() >= std::pair(12, 9)) {
    options.emplace_back("--no-cache");
  }
  options.insert(options.end(), request.options.begin(), request.options.end());
  Program program(request.source);
  program.compile(options);
  return program.binary();
}

}  // namespace pp::cuda

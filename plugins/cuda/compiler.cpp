#include "compiler.hpp"

#include "nvrtc.hpp"
#include "target.hpp"

namespace pp::cuda {
namespace {

class Program {
 public:
  Program(const Nvrtc& api, const std::string& source) : api_(api) {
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

  const Nvrtc& api_;
  nvrtcProgram handle_ = nullptr;
};

}  // namespace

std::string compiler_identity(const std::string& target) {
  const auto [api, architecture, obstacle] = choose_compiler(parse_target(target));
  if (!obstacle.empty()) {
    throw sdk::Error(PP_ERROR_NOT_FOUND, obstacle);
  }
  // The file's name holds the patch level, which NVRTC does not report.
  return api.name() + ' ' + api.library.path() + ' ' + architecture;
}

// The driver is no obstacle here, since the code may be for another machine.
std::string compile(const sdk::CompileRequest& request) {
  const Compiler compiler = choose_compiler(parse_target(request.target));
  // NVRTC's defaults keep subnormals and round division and sqrt correctly.
  std::vector<std::string> options = {"--gpu-architecture=" + compiler.architecture};
  if (!request.fusing) {
    options.emplace_back("--fmad=false");
  }
  // Its own cache would repeat the core's, and starts the driver.
  if (compiler.api.version() >= 12090) {
    options.emplace_back("--no-cache");
  }
  options.insert(options.end(), request.options.begin(), request.options.end());
  Program program(compiler.api, request.source);
  program.compile(options);
  return program.binary();
}

}  // namespace pp::cuda

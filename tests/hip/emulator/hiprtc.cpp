// A hiprtc whose code objects are the host's shared libraries.
#include <dlfcn.h>
#include <hip/hiprtc.h>
#include <unistd.h>

#include <cstring>

#include "hip/emulator/kernel.hpp"
#include "hip/signature_note.hpp"
#include "support/files.hpp"
#include "support/process.hpp"

namespace {

using namespace pp::test;

// The helper makes one program in its life.
std::string source;
std::string messages;
std::string object;

std::vector<KernelSignature> find_entry_points() {
  constexpr std::string_view kStart = "__global__ void ";
  std::vector<KernelSignature> kernels;
  for (size_t at = 0; (at = source.find(kStart, at)) != std::string::npos;) {
    at += kStart.size();
    uint32_t lanes = 1024;
    if (source.compare(at, 18, "__launch_bounds__(") == 0) {
      lanes = std::stoi(source.substr(at + 18, 5));
      at = source.find(' ', at) + 1;
    }
    kernels.push_back({source.substr(at, source.find('(', at) - at), lanes});
  }
  return kernels;
}

std::vector<std::string> command_for(const std::vector<std::string>& options) {
  std::vector<std::string> command = {PP_CXX,
                                      "-std=c++20",
                                      "-O0",
                                      "-pipe",
                                      "-fPIC",
                                      "-shared",
                                      "-fvisibility=hidden",
                                      "-nostdlib",
                                      "-fno-exceptions",
                                      "-fsanitize=alignment,bounds",
                                      "-fsanitize-undefined-trap-on-error",
                                      "-include",
                                      source_dir() / "tests/hip/emulator/language.hpp"};
  for (const std::string& option : options) {
    if (option.starts_with("--offload-arch=")) {
      const std::string target = option.substr(option.find('=') + 1);
      command.push_back("-DPP_PROCESSOR=\"" + target.substr(0, target.find(':')) + '"');
    } else if (option.starts_with("-D") || option.starts_with("-ffp-contract")) {
      command.push_back(option);
    } else if (option == "--hang") {
      pause();
    } else if (option == "--exit") {
      _exit(0);
    }
  }
  return command;
}

}  // namespace

#pragma GCC visibility push(default)

hiprtcResult hiprtcCreateProgram(hiprtcProgram*, const char* src, const char*, int, const char**,
                                 const char**) {
  // As Debian's does.
  if (dlopen("libclang-cpp.so.15", RTLD_NOW | RTLD_NOLOAD) != nullptr) {
    abort();
  }
  source = src;
  return HIPRTC_SUCCESS;
}

hiprtcResult hiprtcCompileProgram(hiprtcProgram, int numOptions, const char** options) {
  std::vector<std::string> command = command_for({options, options + numOptions});
  std::vector<KernelSignature> kernels = find_entry_points();
  for (const KernelSignature& kernel : kernels) {
    source += "\nPP_KERNEL(" + kernel.name + ", " + std::to_string(kernel.max_group_size) + ')';
  }
  const TempDir folder;
  write_file(folder / "kernel.cpp", source);
  command.insert(command.end(), {folder / "kernel.cpp", "-o", folder / "kernel.so", "-lm", "-lc"});
  const ProcessResult result = run_process(command);
  messages = result.err;
  void* library = dlopen((folder / "kernel.so").c_str(), RTLD_NOW);
  if (library == nullptr) {
    messages += dlerror();
    return HIPRTC_ERROR_COMPILATION;
  }
  for (KernelSignature& kernel : kernels) {
    const auto* built =
        static_cast<pp::emulator::Kernel*>(dlsym(library, ("pp_kernel_" + kernel.name).c_str()));
    kernel.parameter_sizes.assign(built->parameter_sizes,
                                  built->parameter_sizes + built->parameter_count);
  }
  object = read_file(folder / "kernel.so") + signature_note(kernels);
  return HIPRTC_SUCCESS;
}

hiprtcResult hiprtcGetProgramLogSize(hiprtcProgram, size_t* logSizeRet) {
  *logSizeRet = messages.size();
  return HIPRTC_SUCCESS;
}

hiprtcResult hiprtcGetProgramLog(hiprtcProgram, char* log) {
  messages.copy(log, messages.size());
  return HIPRTC_SUCCESS;
}

hiprtcResult hiprtcGetCodeSize(hiprtcProgram, size_t* codeSizeRet) {
  *codeSizeRet = object.size();
  return HIPRTC_SUCCESS;
}

hiprtcResult hiprtcGetCode(hiprtcProgram, char* code) {
  object.copy(code, object.size());
  return HIPRTC_SUCCESS;
}

const char* hiprtcGetErrorString(hiprtcResult) {
  return "HIPRTC_ERROR_COMPILATION";
}

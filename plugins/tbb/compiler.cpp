#include "compiler.hpp"

#include <sys/stat.h>
#include <unistd.h>

#include <algorithm>

#include "process.hpp"
#include "target.hpp"

namespace pp::tbb {
namespace {

constexpr const char* kCompileFlags[] = {
    "-O3", "-fPIC", "-pipe", "-fopenmp-simd", "-fno-strict-aliasing", "-fno-semantic-interposition",
    // These let loops with libm calls and comparisons vectorise, and change no value.
    "-fno-math-errno", "-fno-trapping-math",
    // Otherwise the two merge into sincos, which does not vectorise.
    "-fno-builtin-sin", "-fno-builtin-cos", "-fno-builtin-sinf", "-fno-builtin-cosf"};

constexpr const char* kLinkFlags[] = {
    // No start files: they are slow to link, and one of them can turn on flush-to-zero.
    "-shared", "-nostdlib",
    // A missing function is a compile error, and the host's symbols never replace the kernel's.
    "-Wl,-z,defs", "-Wl,-Bsymbolic", "-Wl,--as-needed",
#ifdef __x86_64__
    "-lmvec",
#endif
    "-lm", "-lc", "-lgcc"};

bool is_program(const std::string& path) {
  struct stat file;
  return stat(path.c_str(), &file) == 0 && S_ISREG(file.st_mode) && access(path.c_str(), X_OK) == 0;
}

// Empty if there is none. Relative folders on PATH are skipped, since the answer is cached.
std::string find_program(const std::string& name) {
  if (name.find('/') != std::string::npos) {
    return is_program(name) ? name : "";
  }
  const std::string folders = sdk::environment_variable("PATH");
  for (size_t begin = 0; begin < folders.size();) {
    const size_t end = std::min(folders.find(':', begin), folders.size());
    std::string path = folders.substr(begin, end - begin) + '/' + name;
    if (folders[begin] == '/' && is_program(path)) {
      return path;
    }
    begin = end + 1;
  }
  return "";
}

std::vector<std::string> target_flags(const std::string& target) {
  const sdk::HostCpu cpu = sdk::query_host_cpu();
  if (target != native_target(cpu)) {
    return {"-march=" + target};
  }
  // Compilers default to half-width vectors for the sake of the first AVX-512 cores, which slow
  // their clock. Those that have VBMI2 (Ice Lake, Zen 4 and later) do not.
  if (cpu.has("avx512_vbmi2")) {
    return {"-march=native", "-mprefer-vector-width=512"};
  }
  return {"-march=native"};
}

template <typename Range>
void append(std::vector<std::string>& to, const Range& more) {
  to.insert(to.end(), std::begin(more), std::end(more));
}

}  // namespace

std::string find_compiler() {
  const std::string chosen = sdk::environment_variable("PP_CC");
  if (!chosen.empty()) {
    std::string path = find_program(chosen);
    if (path.empty()) {
      throw sdk::Error(PP_ERROR_NOT_FOUND, "no C compiler: PP_CC is '" + chosen +
                                               "', which is not a program; name gcc or clang");
    }
    return path;
  }
  for (const char* name : {"cc", "gcc", "clang"}) {
    std::string path = find_program(name);
    if (!path.empty()) {
      return path;
    }
  }
  throw sdk::Error(PP_ERROR_NOT_FOUND,
                   "no C compiler: none of cc, gcc and clang is on PATH; install one "
                   "(apt install gcc libc6-dev) or name one in PP_CC");
}

std::string compiler_identity(const std::string& target) {
  const std::string compiler = find_compiler();
  const ProcessResult version = run_process({compiler, "--version"}, "", TemporaryFolder());
  if (version.failed) {
    throw sdk::Error(PP_ERROR_NOT_FOUND,
                     "no C compiler: " + compiler +
                         " --version failed; repair it, or name gcc or clang in PP_CC");
  }
  std::vector<std::string> parts = target_flags(target);
  append(parts, kCompileFlags);
  append(parts, kLinkFlags);
  std::string identity = version.output.substr(0, version.output.find('\n')) + '\n' + compiler;
  for (const std::string& part : parts) {
    identity += ' ' + part;
  }
  return identity;
}

std::string compile(const sdk::CompileRequest& request) {
  const TemporaryFolder folder;
  std::vector<std::string> command = {find_compiler()};
  append(command, target_flags(request.target));
  append(command, kCompileFlags);
  command.emplace_back(request.fusing ? "-ffp-contract=fast" : "-ffp-contract=off");
  // The source comes on stdin, which keeps the folder's name out of the log and the binary.
  command.insert(command.end(), {"-x", "c", "-", "-x", "none", "-o", folder.path("kernel.so")});
  append(command, request.options);
  append(command, kLinkFlags);

  const ProcessResult result = run_process(command, request.source, folder);
  std::string binary = folder.read("kernel.so");
  if (result.failed || binary.empty()) {
    throw sdk::Error(PP_ERROR_COMPILE, command[0] + " failed:\n" + result.output);
  }
  return binary;
}

}  // namespace pp::tbb

// From source to a binary, and from a binary to functions. Here the host's `cc` and its loader
// stand in for a driver's.
#include <dlfcn.h>
#include <fcntl.h>
#include <spawn.h>
#include <sys/wait.h>
#include <unistd.h>

#include <filesystem>
#include <fstream>
#include <map>

#include "parts.hpp"

namespace skeleton {
namespace {

class TemporaryFile {
 public:
  explicit TemporaryFile(std::string_view content = {})
      : path_(std::filesystem::temp_directory_path() / "skeleton-XXXXXX") {
    if (close(mkstemp(path_.data())) != 0 || !(std::ofstream(path_) << content << std::flush)) {
      throw sdk::Error(PP_ERROR_COMPILE, "cannot write " + path_);
    }
  }
  TemporaryFile(const TemporaryFile&) = delete;
  TemporaryFile& operator=(const TemporaryFile&) = delete;
  ~TemporaryFile() { unlink(path_.c_str()); }

  const std::string& path() const { return path_; }

  std::string read() const {
    std::ifstream file(path_);
    return {std::istreambuf_iterator<char>(file), {}};
  }

 private:
  std::string path_;
};

// Gives what the compiler printed, since a plugin must not print.
std::string run_cc(const std::vector<std::string>& arguments) {
  std::vector<const char*> words = {"cc"};
  for (const std::string& argument : arguments) {
    words.push_back(argument.c_str());
  }
  words.push_back(nullptr);
  const TemporaryFile log;
  posix_spawn_file_actions_t output;
  posix_spawn_file_actions_init(&output);
  posix_spawn_file_actions_addopen(&output, STDERR_FILENO, log.path().c_str(), O_WRONLY, 0);
  posix_spawn_file_actions_adddup2(&output, STDERR_FILENO, STDOUT_FILENO);
  pid_t cc = 0;
  const int error =
      posix_spawnp(&cc, "cc", &output, nullptr, const_cast<char* const*>(words.data()), environ);
  posix_spawn_file_actions_destroy(&output);
  if (error != 0) {
    // With this status, the core knows that the device can run only binaries.
    throw sdk::Error(PP_ERROR_NOT_FOUND, "cannot run cc; install gcc");
  }
  int status = 0;
  if (TEMP_FAILURE_RETRY(waitpid(cc, &status, 0)) < 0 || status != 0) {
    throw sdk::Error(PP_ERROR_COMPILE, "cc failed:\n" + log.read());
  }
  return log.read();
}

class Module final : public sdk::Module {
 public:
  // DRIVER: load the binary on the device.
  explicit Module(std::string_view binary)
      : file_(binary), library_(dlopen(file_.path().c_str(), RTLD_NOW | RTLD_LOCAL)) {
    if (library_ == nullptr) {
      throw sdk::Error(PP_ERROR_COMPILE, dlerror());
    }
  }

  ~Module() override { dlclose(library_); }  // DRIVER: unload it

  sdk::Function& function(const std::string& entry) override {
    // DRIVER: look the kernel up. dlsym also finds the C library's functions, hence dladdr.
    void* address = dlsym(library_, entry.c_str());
    Dl_info owner;
    if (dladdr(address, &owner) == 0 || owner.dli_fname != file_.path()) {
      throw sdk::Error(PP_ERROR_NOT_FOUND, "there is no kernel '" + entry + "'");
    }
    Function& found = functions_[entry];
    if (found.entry == nullptr) {  // Another thread may be dispatching it.
      found.entry = reinterpret_cast<pp_c_entry>(address);
    }
    return found;
  }

 private:
  TemporaryFile file_;
  void* library_;
  std::map<std::string, Function> functions_;
};

}  // namespace

// The cache's key, so it must change with the compiler and with the flags below.
std::string compiler_identity(const std::string& /*target*/) {
  return "flags 1, " + run_cc({"--version"});  // DRIVER: its compiler's version
}

std::string compile(const sdk::CompileRequest& request) {
  // DRIVER: compile for request.target, with no open device, and never with fast-math.
  const TemporaryFile source(request.source);
  const TemporaryFile binary;
  std::vector<std::string> arguments = request.options;
  arguments.insert(arguments.end(),
                   {"-O2", "-fopenmp-simd", "-fno-strict-aliasing",
                    request.fusing ? "-ffp-contract=fast" : "-ffp-contract=off", "-shared", "-fPIC",
                    "-Wl,-Bsymbolic", "-x", "c", source.path(), "-o", binary.path(), "-lm"});
  run_cc(arguments);
  return binary.read();
}

std::unique_ptr<sdk::Module> load_module(std::string_view binary) {
  return std::make_unique<Module>(binary);
}

}  // namespace skeleton

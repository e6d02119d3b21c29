#include "process.hpp"

#include <fcntl.h>
#include <spawn.h>
#include <sys/wait.h>
#include <unistd.h>

#include <filesystem>
#include <fstream>
#include <perfport/sdk/host.hpp>

namespace pp::tbb {
namespace {

[[noreturn]] void fail(const std::string& what, int error) {
  throw sdk::Error(PP_ERROR_COMPILE, what + ": " + std::generic_category().message(error));
}

}  // namespace

TemporaryFolder::TemporaryFolder() {
  const std::string chosen = sdk::environment_variable("TMPDIR");
  const std::string parent = chosen.empty() ? "/tmp" : chosen;
  path_ = parent + "/perfport-XXXXXX";
  if (mkdtemp(path_.data()) == nullptr) {
    const int error = errno;
    fail("cannot create a folder in " + parent + " (set TMPDIR to use another)", error);
  }
}

TemporaryFolder::~TemporaryFolder() {
  std::error_code ignored;
  std::filesystem::remove_all(path_, ignored);
}

void TemporaryFolder::write(const std::string& name, const std::string& content) const {
  std::ofstream file(path(name), std::ios::binary);
  if (!(file << content << std::flush)) {
    const int error = errno;
    fail("cannot write " + path(name), error);
  }
}

std::string TemporaryFolder::read(const std::string& name) const {
  std::ifstream file(path(name), std::ios::binary);
  return {std::istreambuf_iterator<char>(file), {}};
}

ProcessResult run_process(const std::vector<std::string>& arguments, const std::string& input,
                          const TemporaryFolder& folder) {
  folder.write("input", input);
  const std::string input_path = folder.path("input");
  const std::string output_path = folder.path("output");
  std::vector<char*> argv;
  for (const std::string& argument : arguments) {
    argv.push_back(const_cast<char*>(argument.c_str()));
  }
  argv.push_back(nullptr);

  posix_spawn_file_actions_t streams;
  posix_spawn_file_actions_init(&streams);
  posix_spawn_file_actions_addopen(&streams, STDIN_FILENO, input_path.c_str(), O_RDONLY, 0);
  posix_spawn_file_actions_addopen(&streams, STDOUT_FILENO, output_path.c_str(),
                                   O_WRONLY | O_CREAT | O_TRUNC, S_IRUSR | S_IWUSR);
  posix_spawn_file_actions_adddup2(&streams, STDOUT_FILENO, STDERR_FILENO);
  // A compiler cannot wait for its own passes if it inherits an ignored SIGCHLD.
  posix_spawnattr_t attributes;
  posix_spawnattr_init(&attributes);
  sigset_t defaults;
  sigemptyset(&defaults);
  sigaddset(&defaults, SIGCHLD);
  posix_spawnattr_setsigdefault(&attributes, &defaults);
  posix_spawnattr_setflags(&attributes, POSIX_SPAWN_SETSIGDEF);
  pid_t child = 0;
  const int error = posix_spawn(&child, argv[0], &streams, &attributes, argv.data(), environ);
  posix_spawnattr_destroy(&attributes);
  posix_spawn_file_actions_destroy(&streams);
  if (error != 0) {
    fail("cannot run " + arguments[0], error);
  }

  // A host that reaps children itself leaves no status here; the caller then goes by the files.
  int status = 0;
  while (waitpid(child, &status, 0) < 0 && errno == EINTR) {
  }
  ProcessResult result{status != 0, folder.read("output")};
  if (WIFSIGNALED(status)) {
    result.output += "killed by signal " + std::to_string(WTERMSIG(status));
  }
  return result;
}

}  // namespace pp::tbb

#include "support/process.hpp"

#include <fcntl.h>
#include <sys/resource.h>
#include <sys/wait.h>
#include <unistd.h>

#include <cerrno>
#include <ostream>
#include <system_error>

#include "support/files.hpp"

namespace pp::test {
namespace {

constexpr int kCannotStart = 127;
constexpr int kSignalBase = 128;

bool redirect(int descriptor, const char* path, int flags) {
  const int file = open(path, flags | O_CLOEXEC, 0600);
  return file >= 0 && dup2(file, descriptor) >= 0;
}

}  // namespace

std::ostream& operator<<(std::ostream& stream, const ProcessResult& result) {
  return stream << "status " << result.status << "\n--- stdout\n"
                << result.out << "--- stderr\n"
                << result.err;
}

ProcessResult run_process(const std::vector<std::string>& arguments,
                          const std::filesystem::path& directory) {
  const TempDir captured;
  const std::filesystem::path out = captured / "out";
  const std::filesystem::path err = captured / "err";
  std::vector<char*> argv;
  for (const std::string& argument : arguments) {
    argv.push_back(const_cast<char*>(argument.c_str()));
  }
  argv.push_back(nullptr);

  // Not posix_spawn, whose child would report this process's all-time peak memory as its own.
  const pid_t child = fork();
  if (child < 0) {
    throw std::system_error(errno, std::generic_category(), "fork");
  }
  if (child == 0) {
    if (redirect(STDIN_FILENO, "/dev/null", O_RDONLY) &&
        redirect(STDOUT_FILENO, out.c_str(), O_WRONLY | O_CREAT) &&
        redirect(STDERR_FILENO, err.c_str(), O_WRONLY | O_CREAT) &&
        (directory.empty() || chdir(directory.c_str()) == 0)) {
      execvp(argv[0], argv.data());
    }
    _exit(kCannotStart);
  }

  int status = 0;
  rusage usage{};
  while (wait4(child, &status, 0, &usage) < 0) {
    if (errno != EINTR) {
      throw std::system_error(errno, std::generic_category(), "wait4");
    }
  }
  return {.status = WIFEXITED(status) ? WEXITSTATUS(status) : kSignalBase + WTERMSIG(status),
          .out = read_file(out),
          .err = read_file(err),
          .peak_bytes = static_cast<std::uint64_t>(usage.ru_maxrss) * 1024};
}

}  // namespace pp::test

#include "helper.hpp"

#include <dlfcn.h>
#include <spawn.h>
#include <sys/mman.h>
#include <sys/wait.h>
#include <unistd.h>

#include <filesystem>
#include <perfport/sdk/backend.hpp>

namespace pp::hip {
namespace {

// Its argument is what a system call returned.
void check(ssize_t result) {
  if (result < 0) {
    throw sdk::Error(PP_ERROR_COMPILE,
                     "cannot talk to pp-hiprtc: " + std::generic_category().message(errno));
  }
}

// Unlike a pipe it never fills, so neither side waits for the other.
class MemoryFile {
 public:
  MemoryFile() { check(descriptor_); }
  MemoryFile(const MemoryFile&) = delete;
  MemoryFile& operator=(const MemoryFile&) = delete;
  ~MemoryFile() { close(descriptor_); }

  int descriptor() const { return descriptor_; }

  void fill(const std::string& bytes) const {
    for (off_t done = 0; done < std::ssize(bytes);) {
      const ssize_t count = pwrite(descriptor_, &bytes[done], bytes.size() - done, done);
      check(count);
      done += count;
    }
  }

  std::string content() const {
    std::string bytes(lseek(descriptor_, 0, SEEK_END), '\0');
    check(pread(descriptor_, bytes.data(), bytes.size(), 0));
    return bytes;
  }

 private:
  int descriptor_ = memfd_create("pp-hiprtc", MFD_CLOEXEC);
};

std::string helper_path() {
  Dl_info plugin{};
  dladdr(reinterpret_cast<void*>(&helper_path), &plugin);
  return std::filesystem::weakly_canonical(plugin.dli_fname).parent_path().parent_path() /
         "pp-hiprtc";
}

std::string how_it_ended(int status, const std::string& suspicion) {
  if (!WIFSIGNALED(status)) {
    return "stopped without an answer" + suspicion;
  }
  return WTERMSIG(status) == SIGALRM
             ? std::string("did not finish in time (") + kTimeoutVariable + " sets the seconds)"
             : "crashed with signal " + std::to_string(WTERMSIG(status)) + suspicion;
}

}  // namespace

std::string ask_helper(std::vector<std::string> arguments, const std::string& input,
                       const std::string& suspicion) {
  std::string program = helper_path();
  std::vector<char*> words = {program.data()};
  for (std::string& argument : arguments) {
    words.push_back(argument.data());
  }
  words.push_back(nullptr);

  const MemoryFile streams[3];
  streams[STDIN_FILENO].fill(input);
  posix_spawn_file_actions_t actions;
  posix_spawn_file_actions_init(&actions);
  for (int number = 0; number < 3; ++number) {
    posix_spawn_file_actions_adddup2(&actions, streams[number].descriptor(), number);
  }
  pid_t helper = 0;
  const int error = posix_spawn(&helper, words[0], &actions, nullptr, words.data(), environ);
  posix_spawn_file_actions_destroy(&actions);
  if (error != 0) {
    throw sdk::Error(PP_ERROR_NOT_FOUND, "cannot run " + program + " (" +
                                             std::generic_category().message(error) +
                                             "); install the hip plugin again");
  }
  int ending = 0;
  TEMP_FAILURE_RETRY(waitpid(helper, &ending, 0));

  const std::string answer = streams[STDOUT_FILENO].content();
  const pp_status status = answer[0] - kAnswered;
  if (status < 0) {
    throw sdk::Error(PP_ERROR_COMPILE, "hiprtc " + how_it_ended(ending, suspicion) + '\n' +
                                           streams[STDERR_FILENO].content());
  }
  if (status != PP_OK) {
    throw sdk::Error(status, answer.substr(1));
  }
  return answer.substr(1);
}

}  // namespace pp::hip

#include "ppinfo/conformance/worker.hpp"

#include <fcntl.h>
#include <poll.h>
#include <spawn.h>
#include <sys/prctl.h>
#include <sys/resource.h>
#include <sys/wait.h>
#include <unistd.h>

#include <csignal>
#include <cstring>
#include <filesystem>
#include <system_error>
#include <thread>
#include <utility>

#include "common/tool.hpp"

namespace pp::conformance {
namespace {

// An answer is one of these, its detail, a newline and a zero byte. They follow Verdict's order.
constexpr std::string_view kVerdicts[] = {"passed ", "failed ", "skipped "};
constexpr std::string_view kEnd("\n\0", 2);

Worker::Answer run(const Check& check, const Subject& subject) {
  try {
    check.run(subject);
    return {Verdict::kPassed, ""};
  } catch (const Skipped& reason) {
    return {Verdict::kSkipped, reason.what()};
  } catch (const std::exception& error) {
    return {Verdict::kFailed, error.what()};
  }
}

}  // namespace

int run_worker(const std::vector<std::string>& words) {
  if (words.size() < 3) {
    throw apps::UsageError("--worker needs a device, its plugin's file, and names of checks");
  }
  prctl(PR_SET_PDEATHSIG, SIGKILL);
  const rlimit no_core_file{0, 0};
  setrlimit(RLIMIT_CORE, &no_core_file);
  // Whatever a plugin prints goes to stderr, and is never taken for an answer.
  const int answers = fcntl(STDOUT_FILENO, F_DUPFD_CLOEXEC, STDERR_FILENO + 1);
  dup2(STDERR_FILENO, STDOUT_FILENO);

  const Subject subject{words[0], words[1]};
  int status = apps::kExitDone;
  for (const std::string& name : std::span(words).subspan(2)) {
    const auto check = std::ranges::find(all_checks(), name, &Check::name);
    if (check == all_checks().end()) {
      throw apps::UsageError("there is no check " + apps::quote(name));
    }
    const auto [verdict, detail] = run(*check, subject);
    const std::string answer =
        std::string(kVerdicts[static_cast<int>(verdict)]).append(detail).append(kEnd);
    if (write(answers, answer.data(), answer.size()) < 0) {
      status = apps::kExitFailed;
    }
  }
  return status;
}

Worker::Worker(const Subject& subject, std::span<const Check> checks, std::chrono::seconds deadline)
    : deadline_(deadline) {
  const std::string self = std::filesystem::read_symlink("/proc/self/exe");
  std::vector<const char*> words = {self.c_str(), kWorkerFlag.data(), subject.id.c_str(),
                                    subject.plugin_file.c_str()};
  for (const Check& check : checks) {
    words.push_back(check.name);
  }
  words.push_back(nullptr);

  int ends[2];
  if (pipe2(ends, O_CLOEXEC) != 0) {
    throw std::system_error(errno, std::generic_category(), "cannot create a pipe");
  }
  std::signal(SIGCHLD, SIG_DFL);  // If it came ignored, there would be no status to wait for.
  posix_spawn_file_actions_t streams;
  posix_spawn_file_actions_init(&streams);
  posix_spawn_file_actions_adddup2(&streams, ends[1], STDOUT_FILENO);
  const int error = posix_spawn(&process_, words[0], &streams, nullptr,
                                const_cast<char* const*>(words.data()), environ);
  posix_spawn_file_actions_destroy(&streams);
  close(ends[1]);
  answers_ = ends[0];
  if (error != 0) {
    close(answers_);
    throw std::system_error(error, std::generic_category(), "cannot run " + self);
  }
}

Worker::~Worker() {
  if (alive()) {
    kill(process_, SIGKILL);
  }
  close(answers_);
}

Worker::Answer Worker::next() {
  const Clock::time_point give_up = Clock::now() + deadline_;
  size_t end = 0;
  while ((end = received_.find(kEnd)) == std::string::npos) {
    if (!receive(give_up)) {
      const std::string ending = await_end(give_up);
      return {Verdict::kFailed, ending.empty() ? "the process exited, with status 0" : ending};
    }
  }
  const std::string answer = received_.substr(0, end);
  received_.erase(0, end + kEnd.size());
  for (const Verdict verdict : {Verdict::kPassed, Verdict::kFailed, Verdict::kSkipped}) {
    const std::string_view word = kVerdicts[static_cast<int>(verdict)];
    if (answer.starts_with(word)) {
      return {verdict, answer.substr(word.size())};
    }
  }
  return {Verdict::kFailed, "the process wrote: " + answer};
}

Worker::Answer Worker::finish() {
  const std::string ending = await_end(Clock::now() + deadline_);
  return {ending.empty() ? Verdict::kPassed : Verdict::kFailed, ending};
}

// False at the deadline, or at the end of the pipe.
bool Worker::receive(Clock::time_point give_up) {
  const auto left = std::chrono::ceil<std::chrono::milliseconds>(give_up - Clock::now());
  pollfd pipe = {answers_, POLLIN, 0};
  if (left.count() <= 0 || poll(&pipe, 1, static_cast<int>(left.count())) == 0) {
    return false;
  }
  char block[4096];
  const ssize_t size = read(answers_, block, sizeof block);
  received_.append(block, std::max<ssize_t>(size, 0));
  return size > 0;
}

// Says how the process ended; empty for status 0.
std::string Worker::await_end(Clock::time_point give_up) {
  const pid_t process = std::exchange(process_, 0);
  int status = 0;
  while (waitpid(process, &status, WNOHANG) == 0) {
    if (Clock::now() >= give_up) {
      // With no wait afterwards, since a process that is stuck in the kernel may never end.
      kill(process, SIGKILL);
      hung_ = true;
      return "the process hung, and was ended after " + std::to_string(deadline_.count()) + " s";
    }
    std::this_thread::sleep_for(std::chrono::milliseconds(1));
  }
  if (WIFSIGNALED(status)) {
    return "the process crashed, with signal " + std::to_string(WTERMSIG(status)) + " (" +
           strsignal(WTERMSIG(status)) + ")";
  }
  return status == 0 ? ""
                     : "the process exited, with status " + std::to_string(WEXITSTATUS(status));
}

}  // namespace pp::conformance

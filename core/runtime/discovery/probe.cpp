#include "discovery/probe.hpp"

#include <fcntl.h>
#include <poll.h>
#include <spawn.h>
#include <sys/wait.h>

#include <array>
#include <csignal>
#include <cstring>
#include <deque>
#include <system_error>
#include <thread>

#include "support/descriptor.hpp"
#include "support/log.hpp"

namespace pp::runtime {
namespace {

using Clock = std::chrono::steady_clock;
using namespace std::chrono_literals;

// A helper stuck inside the kernel's driver cannot be killed, and is left behind after this long.
constexpr auto kReapingTime = 1s;

// Returns an errno value.
int spawn(std::string helper, std::string plugin, int answer, pid_t& pid) {
  posix_spawn_file_actions_t actions;
  posix_spawn_file_actions_init(&actions);
  posix_spawn_file_actions_adddup2(&actions, answer, kAnswerDescriptor);
  posix_spawn_file_actions_addopen(&actions, STDIN_FILENO, "/dev/null", O_RDONLY, 0);
  if (!log_enabled(PP_LOG_DEBUG)) {
    posix_spawn_file_actions_addopen(&actions, STDERR_FILENO, "/dev/null", O_WRONLY, 0);
  }
  posix_spawn_file_actions_adddup2(&actions, STDERR_FILENO, STDOUT_FILENO);

  // In a process group of its own, so that what it spawns ends with it, and with default signals.
  posix_spawnattr_t attributes;
  posix_spawnattr_init(&attributes);
  sigset_t signals;
  sigemptyset(&signals);
  posix_spawnattr_setsigmask(&attributes, &signals);
  sigfillset(&signals);
  posix_spawnattr_setsigdefault(&attributes, &signals);
  posix_spawnattr_setflags(&attributes,
                           POSIX_SPAWN_SETPGROUP | POSIX_SPAWN_SETSIGMASK | POSIX_SPAWN_SETSIGDEF);

  const std::array<char*, 3> arguments{helper.data(), plugin.data(), nullptr};
  const int error =
      posix_spawn(&pid, helper.c_str(), &actions, &attributes, arguments.data(), environ);
  posix_spawnattr_destroy(&attributes);
  posix_spawn_file_actions_destroy(&actions);
  return error;
}

class Probe {
 public:
  Probe(const std::string& helper, const std::string& plugin) {
    std::array<int, 2> ends{-1, -1};
    int error = pipe2(ends.data(), O_CLOEXEC) == 0 ? 0 : errno;
    Descriptor read_end(ends[0]);
    const Descriptor write_end(ends[1]);
    if (error == 0) {
      error = spawn(helper, plugin, write_end.get(), pid_);
    }
    if (error == 0) {
      pipe_ = std::move(read_end);
    } else {
      failure_ = concat("cannot run ", helper, ": ", std::generic_category().message(error));
    }
  }

  // Negative once there is no more to read.
  int pipe() const { return pipe_.get(); }

  void receive() {
    std::array<char, 4096> block{};
    const ssize_t size = read(pipe_.get(), block.data(), block.size());
    if (size > 0) {
      answer_.append(block.data(), static_cast<size_t>(size));
    } else if (size == 0 || errno != EINTR) {
      pipe_ = Descriptor();
    }
  }

  PluginRecord conclude(Clock::time_point give_up) {
    if (!failure_.empty()) {
      return {.reason = failure_};
    }
    const int status = stop(give_up);
    if (std::optional<PluginRecord> record = decode(answer_)) {
      return std::move(*record);
    }
    if (pipe_.is_open()) {
      return {.reason = "it hung while it was probed, and timed out"};
    }
    if (WIFSIGNALED(status)) {
      return {.reason = concat("it crashed while it was probed, with signal ", WTERMSIG(status),
                               " (", or_empty(sigdescr_np(WTERMSIG(status))), ")")};
    }
    return {.reason = concat("it exited while it was probed, with status ", WEXITSTATUS(status))};
  }

 private:
  int stop(Clock::time_point give_up) const {
    kill(-pid_, SIGKILL);
    int status = 0;
    while (waitpid(pid_, &status, WNOHANG) == 0 && Clock::now() < give_up) {
      std::this_thread::sleep_for(200us);
    }
    return status;
  }

  pid_t pid_ = 0;
  Descriptor pipe_;
  std::string answer_;
  std::string failure_;
};

void receive_answers(std::deque<Probe>& probes, Clock::time_point end) {
  while (true) {
    std::vector<pollfd> pipes;
    bool expecting = false;
    for (const Probe& probe : probes) {
      pipes.push_back({probe.pipe(), POLLIN, 0});
      expecting = expecting || probe.pipe() >= 0;
    }
    const auto left = std::chrono::ceil<std::chrono::milliseconds>(end - Clock::now());
    if (!expecting || left <= 0ms) {
      return;
    }
    poll(pipes.data(), pipes.size(), static_cast<int>(left.count()));
    for (size_t i = 0; i < pipes.size(); ++i) {
      if (pipes[i].revents != 0) {
        probes[i].receive();
      }
    }
  }
}

}  // namespace

std::vector<PluginRecord> probe_plugins(const std::string& helper,
                                        const std::vector<std::string>& paths,
                                        std::chrono::milliseconds deadline) {
  const Clock::time_point end = Clock::now() + deadline;
  std::deque<Probe> probes;
  for (const std::string& path : paths) {
    log(PP_LOG_DEBUG, "probing ", path);
    probes.emplace_back(helper, path);
  }
  receive_answers(probes, end);
  const Clock::time_point give_up = Clock::now() + kReapingTime;
  std::vector<PluginRecord> records;
  for (Probe& probe : probes) {
    records.push_back(probe.conclude(give_up));
  }
  return records;
}

}  // namespace pp::runtime

#include "discovery/probe.hpp"

#include <fcntl.h>
#include <poll.h>
#include <spawn.h>
#include <sys/wait.h>

#include <algorithm>
#include <array>
#include <csignal>
#include <cstring>
#include <system_error>
#include <thread>

#include "support/log.hpp"

namespace pp::runtime {
namespace {

using namespace std::chrono_literals;

// A helper stuck inside the kernel's driver cannot be killed, and is left behind after this long.
constexpr auto kReapingTime = 1s;

// A report is its size and then a record.
using ReportSize = uint32_t;

// If the host has closed its standard descriptors, a pipe could become its stdout or stderr.
Descriptor move_past_standard(int number) {
  const Descriptor original(number);
  return Descriptor(fcntl(number, F_DUPFD_CLOEXEC, kAnswerDescriptor));
}

// Returns an errno value.
int spawn(std::vector<std::string>& command, int answer, pid_t& pid) {
  posix_spawn_file_actions_t actions;
  posix_spawn_file_actions_init(&actions);
  posix_spawn_file_actions_adddup2(&actions, answer, kAnswerDescriptor);
  posix_spawn_file_actions_addclosefrom_np(&actions, kAnswerDescriptor + 1);
  posix_spawn_file_actions_addopen(&actions, STDIN_FILENO, "/dev/null", O_RDONLY, 0);
  if (!log_enabled(PP_LOG_DEBUG) || fcntl(STDERR_FILENO, F_GETFD) != 0) {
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

  std::vector<char*> arguments;
  for (std::string& argument : command) {
    arguments.push_back(argument.data());
  }
  arguments.push_back(nullptr);
  const int error =
      posix_spawn(&pid, arguments[0], &actions, &attributes, arguments.data(), environ);
  posix_spawnattr_destroy(&attributes);
  posix_spawn_file_actions_destroy(&actions);
  return error;
}

}  // namespace

Probe::Probe(std::vector<std::string> command) {
  log(PP_LOG_DEBUG, "probing: ", command.at(1), " ", command.at(2));
  std::array<int, 2> ends{};
  int error = pipe2(ends.data(), O_CLOEXEC) == 0 ? 0 : errno;
  if (error == 0) {
    pipe_ = move_past_standard(ends[0]);
    const Descriptor write_end = move_past_standard(ends[1]);
    error = pipe_.is_open() && write_end.is_open() ? spawn(command, write_end.get(), pid_) : EMFILE;
  }
  if (error == 0) {
    latest_.step = "it was loaded";
    return;
  }
  pid_ = 0;
  pipe_ = Descriptor();
  latest_ = {
      .reason = concat("cannot run ", command[0], ": ", std::generic_category().message(error)),
      .remedy =
          "reinstall perfport if that file is missing; otherwise let this program start "
          "processes and open files",
      .outcome = Outcome::kError};
}

std::vector<PluginRecord> Probe::collect(std::span<Probe> probes,
                                         std::chrono::milliseconds deadline) {
  while (std::ranges::any_of(probes, [](const Probe& probe) { return probe.pipe_.is_open(); })) {
    std::vector<pollfd> pipes;
    for (const Probe& probe : probes) {
      pipes.push_back({probe.pipe_.get(), POLLIN, 0});
    }
    const auto left =
        std::chrono::ceil<std::chrono::milliseconds>(probes[0].started_ + deadline - Clock::now());
    const int ready =
        poll(pipes.data(), pipes.size(), static_cast<int>(std::max(left, 0ms).count()));
    if (ready <= 0 && left <= 0ms) {
      break;
    }
    for (size_t i = 0; i < pipes.size(); ++i) {
      if (pipes[i].revents != 0) {
        probes[i].receive();
      }
    }
  }
  const Clock::time_point give_up = Clock::now() + kReapingTime;
  std::vector<PluginRecord> records;
  for (Probe& probe : probes) {
    records.push_back(probe.conclude(give_up));
  }
  return records;
}

void Probe::receive() {
  std::array<char, 4096> block{};
  const ssize_t count = read(pipe_.get(), block.data(), block.size());
  if (count < 0 && errno == EINTR) {
    return;
  }
  received_.append(block.data(), static_cast<size_t>(std::max<ssize_t>(count, 0)));
  for (ReportSize size = 0; received_.size() >= sizeof size;) {
    std::memcpy(&size, received_.data(), sizeof size);
    if (received_.size() - sizeof size < size) {
      break;
    }
    latest_ = decode(received_.substr(sizeof size, size)).value_or(latest_);
    received_.erase(0, sizeof size + size);
  }
  // The last report ends it, since a driver's daemon may keep the pipe open.
  if (count <= 0 || latest_.step.empty()) {
    pipe_ = Descriptor();
  }
}

PluginRecord Probe::conclude(Clock::time_point give_up) {
  const std::string ending = pid_ != 0 ? stop(give_up) : "";
  if (latest_.step.empty()) {
    return latest_;
  }
  const bool hung = pipe_.is_open();
  latest_.outcome = hung ? Outcome::kHang : Outcome::kCrash;
  latest_.reason = concat("it ", hung ? "hung and timed out" : ending, " while ", latest_.step);
  latest_.remedy =
      "repair or update its driver, or leave it out with PP_DEVICE_MASK; "
      "PP_LOG=debug shows what the driver prints";
  latest_.devices.clear();
  return latest_;
}

// Tells how the helper ended.
std::string Probe::stop(Clock::time_point give_up) const {
  kill(-pid_, SIGKILL);
  int status = 0;
  pid_t reaped = 0;
  while ((reaped = waitpid(pid_, &status, WNOHANG)) == 0 && Clock::now() < give_up) {
    std::this_thread::sleep_for(200us);
  }
  if (reaped != pid_) {
    return "crashed or exited";  // the host ignores SIGCHLD, or reaps every child itself
  }
  if (WIFSIGNALED(status)) {
    return concat("crashed with signal ", WTERMSIG(status), " (",
                  or_empty(sigdescr_np(WTERMSIG(status))), ")");
  }
  return concat("exited with status ", WEXITSTATUS(status));
}

void send_report(const PluginRecord& record) {
  const std::string bytes = encode(record);
  const auto size = static_cast<ReportSize>(bytes.size());
  static const Descriptor& answer = *new Descriptor(kAnswerDescriptor);
  answer.write_all(std::string(reinterpret_cast<const char*>(&size), sizeof size) + bytes);
}

}  // namespace pp::runtime

#include "harness/system.hpp"

#include <dlfcn.h>
#include <fcntl.h>
#include <sched.h>
#include <spawn.h>
#include <sys/socket.h>
#include <sys/wait.h>
#include <unistd.h>

#include <algorithm>
#include <array>
#include <chrono>
#include <cstdlib>
#include <fstream>
#include <stdexcept>
#include <string_view>
#include <system_error>
#include <thread>

namespace pp::bench {
namespace {

using namespace std::chrono_literals;

// Far longer than OpenMP or TBB spin by default. Threads told to spin for ever are given up on.
constexpr auto kIdleDeadline = 200ms;

[[noreturn]] void throw_system_error(int code, const std::string& what) {
  throw std::system_error(code, std::generic_category(), what);
}

int count_running_threads() {
  int count = 0;
  for (const auto& thread : std::filesystem::directory_iterator("/proc/self/task")) {
    std::string line;
    std::getline(std::ifstream(thread.path() / "stat"), line);
    count += line.find(") R ") != std::string::npos ? 1 : 0;
  }
  return count;
}

std::vector<char*> pointers_to(std::vector<std::string>& strings) {
  std::vector<char*> pointers;
  for (std::string& string : strings) {
    pointers.push_back(string.data());
  }
  pointers.push_back(nullptr);
  return pointers;
}

void inherit_other_variables(std::vector<std::string>& settings) {
  for (char** entry = environ; *entry != nullptr; ++entry) {
    const std::string_view inherited = *entry;
    const std::string_view name = inherited.substr(0, inherited.find('=') + 1);
    if (std::ranges::none_of(settings, [&](const auto& set) { return set.starts_with(name); })) {
      settings.emplace_back(inherited);
    }
  }
}

// Destroys the actions, and gives 0 or an error number.
int spawn(pid_t& child, std::vector<std::string>& command, std::vector<std::string>& settings,
          posix_spawn_file_actions_t& actions) {
  inherit_other_variables(settings);
  const std::vector<char*> arguments = pointers_to(command);
  const std::vector<char*> environment = pointers_to(settings);
  const int error =
      posix_spawnp(&child, arguments[0], &actions, nullptr, arguments.data(), environment.data());
  posix_spawn_file_actions_destroy(&actions);
  return error;
}

// As they were before any thread was bound.
const cpu_set_t& allowed_cores() {
  static const cpu_set_t cores = [] {
    cpu_set_t allowed;
    if (sched_getaffinity(0, sizeof allowed, &allowed) != 0) {
      throw_system_error(errno, "cannot count the cores");
    }
    return allowed;
  }();
  return cores;
}

}  // namespace

int core_count() {
  return CPU_COUNT(&allowed_cores());
}

void bind_thread(int n) {
  int to_skip = n % core_count();
  int core = 0;
  while (!CPU_ISSET(core, &allowed_cores()) || to_skip-- > 0) {
    ++core;
  }
  cpu_set_t one;
  CPU_ZERO(&one);
  CPU_SET(core, &one);
  sched_setaffinity(0, sizeof one, &one);
}

void unbind_thread() {
  sched_setaffinity(0, sizeof(cpu_set_t), &allowed_cores());
}

// getrusage would not do: its peak starts at that of the parent process.
std::uint64_t peak_resident_bytes() {
  std::ifstream status("/proc/self/status");
  for (std::string word; status >> word;) {
    if (std::uint64_t kibibytes = 0; word == "VmHWM:" && status >> kibibytes) {
      return kibibytes * 1024;
    }
  }
  throw std::runtime_error("/proc/self/status does not give the peak memory use");
}

void wait_for_idle_threads() {
  const auto deadline = std::chrono::steady_clock::now() + kIdleDeadline;
  while (count_running_threads() > 1 && std::chrono::steady_clock::now() < deadline) {
    std::this_thread::sleep_for(1ms);
  }
}

std::string run_process(std::vector<std::string> command, std::vector<std::string> settings) {
  const TemporaryDirectory directory;
  const std::filesystem::path output = directory.path() / "output";
  posix_spawn_file_actions_t actions;
  posix_spawn_file_actions_init(&actions);
  posix_spawn_file_actions_addopen(&actions, STDOUT_FILENO, output.c_str(), O_WRONLY | O_CREAT,
                                   0600);
  pid_t child = 0;
  const int error = spawn(child, command, settings, actions);
  if (error != 0) {
    throw_system_error(error, "cannot run " + command[0]);
  }
  int status = 0;
  if (waitpid(child, &status, 0) != child) {
    throw_system_error(errno, "cannot wait for " + command[0]);
  }
  if (status != 0) {
    throw std::runtime_error(command[0] +
                             (WIFEXITED(status)
                                  ? " ended with status " + std::to_string(WEXITSTATUS(status))
                                  : " was killed by signal " + std::to_string(WTERMSIG(status))));
  }
  std::string text;
  std::getline(std::ifstream(output), text, '\0');
  return text;
}

Server::Server(std::vector<std::string> command, std::vector<std::string> settings)
    : program_(command.front()) {
  constexpr int kServersSocket = 3;
  std::array<int, 2> ends{};
  if (socketpair(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0, ends.data()) != 0) {
    throw_system_error(errno, "cannot run " + program_);
  }
  posix_spawn_file_actions_t actions;
  posix_spawn_file_actions_init(&actions);
  posix_spawn_file_actions_adddup2(&actions, ends[1], kServersSocket);
  posix_spawn_file_actions_adddup2(&actions, STDERR_FILENO, STDOUT_FILENO);
  const int error = spawn(child_, command, settings, actions);
  close(ends[1]);
  if (error != 0) {
    close(ends[0]);
    throw_system_error(error, "cannot run " + program_);
  }
  socket_ = ends[0];
}

Server::~Server() {
  close(socket_);
  waitpid(child_, nullptr, 0);
}

void Server::send(std::span<const std::byte> bytes) const {
  while (!bytes.empty()) {
    const ssize_t count = ::send(socket_, bytes.data(), bytes.size(), MSG_NOSIGNAL);
    if (count < 0) {
      throw std::runtime_error(program_ + " ended before it had read its input");
    }
    bytes = bytes.subspan(count);
  }
}

void Server::receive(std::span<std::byte> bytes) const {
  while (!bytes.empty()) {
    const ssize_t count = recv(socket_, bytes.data(), bytes.size(), 0);
    if (count <= 0) {
      throw std::runtime_error(program_ + " ended without an answer");
    }
    bytes = bytes.subspan(count);
  }
}

void Server::send_line(const std::string& line) const {
  const std::string text = line + "\n";
  send(std::as_bytes(std::span(text)));
}

std::string Server::receive_line() const {
  for (std::string line;;) {
    char letter = 0;
    receive(std::as_writable_bytes(std::span(&letter, 1)));
    if (letter == '\n') {
      return line;
    }
    line += letter;
  }
}

TemporaryDirectory::TemporaryDirectory() {
  std::string pattern = std::filesystem::temp_directory_path() / "ppbench-XXXXXX";
  if (mkdtemp(pattern.data()) == nullptr) {
    throw_system_error(errno, "cannot create " + pattern);
  }
  path_ = pattern;
}

TemporaryDirectory::~TemporaryDirectory() {
  std::error_code ignored;
  std::filesystem::remove_all(path_, ignored);
}

std::string TemporaryDirectory::write(Source source) const {
  std::string file = path_ / std::filesystem::path(source.path).filename();
  if (!(std::ofstream(file) << source.text << std::flush)) {
    throw std::runtime_error("cannot write " + file);
  }
  return file;
}

Library::Library(std::initializer_list<std::string> candidates) {
  std::string reasons;
  for (const std::string& candidate : candidates) {
    handle_ = dlopen(candidate.c_str(), RTLD_NOW | RTLD_LOCAL);
    if (handle_ != nullptr) {
      return;
    }
    reasons += std::string("\n  ") + dlerror();
  }
  throw std::runtime_error("cannot load a library that the baseline needs:" + reasons);
}

bool Library::has(const std::string& name) const {
  return dlsym(handle_, name.c_str()) != nullptr;
}

Library::Symbol Library::operator[](const std::string& name) const {
  void* address = dlsym(handle_, name.c_str());
  if (address == nullptr) {
    throw std::runtime_error(dlerror());
  }
  return {address};
}

}  // namespace pp::bench

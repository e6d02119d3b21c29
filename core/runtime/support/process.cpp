#include "support/process.hpp"

#include <pthread.h>
#include <sched.h>
#include <unistd.h>

#include <algorithm>
#include <atomic>
#include <cstdlib>
#include <map>
#include <mutex>

#include "support/error.hpp"

namespace pp::runtime {
namespace {

std::atomic<bool> forked{false};

struct Drivers {
  std::once_flag forks_watched;
  std::mutex mutex;
  std::map<const void*, std::function<void()>> drains;
};

// Never destroyed, because static handles are released during exit.
Drivers& drivers() {
  static auto* const instance = new Drivers;
  return *instance;
}

struct StartedPlugins {
  std::mutex mutex;
  std::vector<std::string> paths;
};

StartedPlugins& started() {
  static auto* const instance = new StartedPlugins;
  return *instance;
}

void drain_drivers() {
  if (forked) {
    return;
  }
  const std::lock_guard lock(drivers().mutex);
  for (const auto& [owner, drain] : drivers().drains) {
    drain();
  }
}

// A driver's compiler registers exit handlers as it goes, so they run before ours, and take away
// what its threads are using. Only the exiting thread's own objects are destroyed earlier.
[[gnu::constructor]] void drain_before_exit_handlers() {
  struct Guard {
    ~Guard() { drain_drivers(); }
  };
  if (gettid() == getpid()) {
    thread_local const Guard guard;
  }
}

}  // namespace

std::string environment(const char* name) {
  return or_empty(std::getenv(name));
}

std::vector<std::string> split_list(std::string_view list, char separator) {
  std::vector<std::string> elements;
  for (size_t begin = 0; begin < list.size();) {
    const size_t end = std::min(list.find(separator, begin), list.size());
    if (end > begin) {
      elements.emplace_back(list.substr(begin, end - begin));
    }
    begin = end + 1;
  }
  return elements;
}

std::vector<int> allowed_cpus() {
  cpu_set_t set{};
  sched_getaffinity(0, sizeof(set), &set);
  std::vector<int> cpus;
  for (int cpu = 0; cpu < CPU_SETSIZE; ++cpu) {
    if (CPU_ISSET(cpu, &set)) {
      cpus.push_back(cpu);
    }
  }
  return cpus;
}

void register_driver(const void* owner, std::function<void()> drain) {
  const std::lock_guard lock(drivers().mutex);
  std::call_once(drivers().forks_watched,
                 [] { pthread_atfork(nullptr, nullptr, [] { forked = true; }); });
  drivers().drains[owner] = std::move(drain);
  drain_before_exit_handlers();
  // For an exit from another thread. Handlers run last first, so it is added at each start.
  std::atexit(drain_drivers);
}

void unregister_driver(const void* owner) {
  const std::lock_guard lock(drivers().mutex);
  drivers().drains.erase(owner);
}

std::vector<std::string> plugins_started_before(const std::string& path) {
  const std::lock_guard lock(started().mutex);
  return {started().paths.begin(), std::ranges::find(started().paths, path)};
}

void note_plugin_start(const std::string& path) {
  const std::lock_guard lock(started().mutex);
  if (std::ranges::count(started().paths, path) == 0) {
    started().paths.push_back(path);
  }
}

bool forked_after_start() noexcept {
  return forked.load(std::memory_order_relaxed);
}

}  // namespace pp::runtime

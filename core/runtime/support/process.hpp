// The process that hosts the library: its environment, its CPUs, and what fork and exit do to it.
#pragma once

#include <functional>
#include <string>
#include <string_view>
#include <vector>

namespace pp::runtime {

// The variable's value; "" if it is not set.
std::string environment(const char* name);

// The non-empty elements of a list.
std::vector<std::string> split_list(std::string_view list, char separator);

// The CPUs that this thread may run on.
std::vector<int> allowed_cpus();

// Drivers run threads of their own, which a forked child lacks and which exit() pulls the ground
// from under. While a driver is registered, `drain` is called at exit to wait for its work.
void register_driver(const void* owner, std::function<void()> drain);
void unregister_driver(const void* owner);

// The plugins whose drivers started before this one's, or all so far if it has not. No driver ever
// leaves the process, whichever context started it.
std::vector<std::string> plugins_started_before(const std::string& path);
void note_plugin_start(const std::string& path);

// True in a child that was forked after a driver had started.
bool forked_after_start() noexcept;

}  // namespace pp::runtime

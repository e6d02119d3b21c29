// The machine that the plugin runs on, for plugins whose devices include its CPU.
#pragma once

#include <perfport/sdk/backend.hpp>

namespace pp::sdk {

// Estimates of what a good kernel reaches, per second.
struct Rates {
  double bytes = 0;
  double fp32 = 0;
  double fp64 = 0;
};

struct HostCpu {
  std::string name;
  std::string features;  // as the operating system lists them, with a space around each
  int threads = 1;       // that this process may run on
  uint64_t cache_bytes = 0;
  uint64_t memory_bytes = 0;
  uint64_t near_cache_bytes = 0;  // a thread's share of the second level

  bool has(const std::string& feature) const;
  Rates rates() const;
};

HostCpu query_host_cpu();

// Page-aligned host memory, whose native() is its address.
std::unique_ptr<Memory> allocate_host(uint64_t size);

// The value of an environment variable; empty if it is not set.
std::string environment_variable(const char* name);

// Writes to the core's log, at a PP_LOG_ level.
void log(int32_t level, const char* message);

}  // namespace pp::sdk

#include <sched.h>
#include <sys/mman.h>
#include <unistd.h>

#include <algorithm>
#include <cmath>
#include <cstdlib>
#include <fstream>
#include <perfport/sdk/host.hpp>

namespace pp::sdk {
namespace {

// One core streams about this much, and each further core adds less as the channels fill.
constexpr double kCoreBytesPerSecond = 12e9;
constexpr double kBandwidthScaling = 0.8;
// Compiled loops sustain about one vector operation a cycle.
constexpr double kVectorsPerSecond = 3e9;

class HostMemory final : public Memory {
 public:
  HostMemory(void* address, size_t size) : Memory(address), size_(size) {}
  ~HostMemory() override { munmap(native(), size_); }

 private:
  size_t size_;
};

void read_cpuinfo(HostCpu& cpu) {
  std::ifstream file("/proc/cpuinfo");
  std::string line;
  // An empty line ends the first processor's entry.
  while (std::getline(file, line) && !line.empty()) {
    const size_t colon = line.find(": ");
    if (colon == std::string::npos) {
      continue;
    }
    if (line.starts_with("model name")) {
      cpu.name = line.substr(colon + 2);
    } else if (line.starts_with("flags") || line.starts_with("Features")) {
      cpu.features = line.substr(colon + 1) + ' ';
    }
  }
}

int count_threads() {
  cpu_set_t allowed;
  if (sched_getaffinity(getpid(), sizeof allowed, &allowed) == 0) {
    return CPU_COUNT(&allowed);
  }
  return static_cast<int>(sysconf(_SC_NPROCESSORS_ONLN));  // more than a cpu_set_t holds
}

// From sysfs, since on AMD sysconf gives the whole package's cache, most of it out of reach.
uint64_t last_level_cache_bytes() {
  uint64_t largest = 0;
  for (int index = 0;; ++index) {
    std::ifstream file("/sys/devices/system/cpu/cpu0/cache/index" + std::to_string(index) +
                       "/size");
    uint64_t kibibytes = 0;
    if (!(file >> kibibytes)) {
      return largest != 0 ? largest : std::max(sysconf(_SC_LEVEL3_CACHE_SIZE), 0L);
    }
    largest = std::max(largest, kibibytes << 10);
  }
}

uint64_t near_cache_bytes() {
  int has_siblings = 0;
  std::ifstream("/sys/devices/system/cpu/smt/active") >> has_siblings;
  return std::max(sysconf(_SC_LEVEL2_CACHE_SIZE), 0L) / (has_siblings != 0 ? 2 : 1);
}

}  // namespace

bool HostCpu::has(const std::string& feature) const {
  return features.find(' ' + feature + ' ') != std::string::npos;
}

Rates HostCpu::rates() const {
  const int floats_per_vector = has("avx512f") ? 16 : has("avx") ? 8 : 4;
  const double fp32 = kVectorsPerSecond * floats_per_vector * threads;
  return {kCoreBytesPerSecond * std::pow(threads, kBandwidthScaling), fp32, fp32 / 2};
}

HostCpu query_host_cpu() {
  HostCpu cpu;
  cpu.name = "CPU";
  read_cpuinfo(cpu);
  cpu.threads = count_threads();
  cpu.cache_bytes = last_level_cache_bytes();
  cpu.near_cache_bytes = near_cache_bytes();
  cpu.memory_bytes = static_cast<uint64_t>(sysconf(_SC_PHYS_PAGES)) * sysconf(_SC_PAGESIZE);
  return cpu;
}

std::unique_ptr<Memory> allocate_host(uint64_t size) {
  void* address = mmap(nullptr, size, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
  if (address == MAP_FAILED) {
    throw Error(PP_ERROR_OUT_OF_MEMORY,
                "cannot allocate " + std::to_string(size) + " bytes of host memory");
  }
  madvise(address, size, MADV_HUGEPAGE);
  return std::make_unique<HostMemory>(address, size);
}

std::string environment_variable(const char* name) {
  const char* value = std::getenv(name);
  return value != nullptr ? value : "";
}

}  // namespace pp::sdk

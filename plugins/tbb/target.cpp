#include "target.hpp"

#include <algorithm>
#include <cstdio>

namespace pp::tbb {
namespace {

struct Level {
  const char* name;
  std::vector<const char*> features;  // beyond the level before, as Linux names them
};

std::vector<Level> levels() {
#if defined(__x86_64__)
  return {{"x86-64", {}},
          {"x86-64-v2", {"cx16", "lahf_lm", "popcnt", "pni", "sse4_1", "sse4_2", "ssse3"}},
          {"x86-64-v3", {"avx", "avx2", "bmi1", "bmi2", "f16c", "fma", "abm", "movbe", "xsave"}},
          {"x86-64-v4", {"avx512f", "avx512bw", "avx512cd", "avx512dq", "avx512vl"}}};
#elif defined(__aarch64__)
  return {{"armv8-a", {}}};
#else
  return {};
#endif
}

}  // namespace

std::vector<std::string> known_levels() {
  std::vector<std::string> names;
  for (const Level& level : levels()) {
    names.insert(names.begin(), level.name);
  }
  return names;
}

std::vector<std::string> levels_of(const sdk::HostCpu& cpu) {
  std::vector<std::string> names;
  for (const Level& level : levels()) {
    if (!std::ranges::all_of(level.features, [&](const char* name) { return cpu.has(name); })) {
      break;
    }
    names.insert(names.begin(), level.name);
  }
  return names;
}

std::string native_target(const sdk::HostCpu& cpu) {
  const size_t hash = std::hash<std::string>()(cpu.name + cpu.features);
  char digest[16];
  std::snprintf(digest, sizeof digest, "+%08x", static_cast<unsigned>(hash));
  const std::vector<std::string> reached = levels_of(cpu);
  return (reached.empty() ? "native" : reached[0]) + digest;
}

}  // namespace pp::tbb

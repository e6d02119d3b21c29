#include "discovery.hpp"

#include <algorithm>
#include <limits>

#include "target.hpp"
#include "team.hpp"

namespace pp::tbb {
namespace {

sdk::Description describe(const sdk::HostCpu& cpu, const std::string& target) {
  const sdk::Rates rates = cpu.rates();
  return {
      .name = cpu.name,
      .dialect = PP_DIALECT_C,
      .target = target,
      .driver = "oneTBB " + Team::library_version(),
      .kind = PP_DEVICE_CPU,
      .memory_bytes = cpu.memory_bytes,
      .capabilities =
          {
              {PP_CAP_FP64, 1},
              {PP_CAP_ATOMICS64, 1},
              {PP_CAP_EXACT_FP, 1},
              {PP_CAP_SHUFFLE, 0},
              {PP_CAP_HOST_MEMORY, 1},
              {PP_CAP_COMPUTE_UNITS, cpu.threads},
              {PP_CAP_LANES_PER_UNIT, 1},
              {PP_CAP_SUBGROUP_WIDTH, 1},
              {PP_CAP_MAX_GROUP_SIZE, 1},
              {PP_CAP_SHARED_BYTES, 0},
              {PP_CAP_CACHE_BYTES, static_cast<int64_t>(cpu.cache_bytes)},
              {PP_CAP_NEAR_CACHE_BYTES, static_cast<int64_t>(cpu.near_cache_bytes)},
              {PP_CAP_MAX_ALLOCATION, static_cast<int64_t>(cpu.memory_bytes)},
              {PP_CAP_MAX_BINDINGS, std::numeric_limits<int32_t>::max()},
              {PP_CAP_BYTES_PER_SECOND, static_cast<int64_t>(rates.bytes)},
              {PP_CAP_FP32_PER_SECOND, static_cast<int64_t>(rates.fp32)},
              {PP_CAP_FP64_PER_SECOND, static_cast<int64_t>(rates.fp64)},
              {PP_CAP_LINK_BYTES_PER_SECOND, static_cast<int64_t>(rates.bytes / 2)},
              {PP_CAP_LAUNCH_NS, 500 + 250 * cpu.threads},
              {PP_CAP_STARTUP_NS, 1'000'000},
              {PP_CAP_COMPILE_NS, 60'000'000},
          },
      .binary_targets = levels_of(cpu),
  };
}

}  // namespace

std::vector<sdk::Description> describe_devices() {
  const sdk::HostCpu cpu = sdk::query_host_cpu();
  return {describe(cpu, native_target(cpu))};
}

sdk::Description describe_target(const std::string& target) {
  const sdk::HostCpu host = sdk::query_host_cpu();
  if (target == "native" || target == native_target(host)) {
    return describe(host, native_target(host));
  }
  const std::vector<std::string> levels = known_levels();
  if (std::ranges::count(levels, target) == 0) {
    std::string choices;
    for (const std::string& level : levels) {
      choices += level + ", ";
    }
    throw sdk::Error(PP_ERROR_NOT_FOUND, "the targets are " + choices + "and native");
  }
  const sdk::HostCpu typical{
      .name = target, .threads = 16, .cache_bytes = 32 << 20, .memory_bytes = uint64_t{32} << 30};
  return describe(typical, target);
}

}  // namespace pp::tbb

#include "discovery.hpp"

#include <limits>

#include "compiler.hpp"
#include "team.hpp"

namespace pp::tbb {

std::vector<sdk::Description> describe_devices() {
  const std::string compiler = find_compiler();
  const sdk::HostCpu cpu = sdk::query_host_cpu();
  const sdk::Rates rates = cpu.rates();
  return {{
      .name = cpu.name,
      .dialect = PP_DIALECT_C,
      .target = native_target(cpu),
      .driver = "oneTBB " + Team::library_version() + ", " + compiler,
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
  }};
}

}  // namespace pp::tbb

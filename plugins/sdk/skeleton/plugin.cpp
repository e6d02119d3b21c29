// The entry point, and what the plugin says of its devices.
#include <perfport/sdk/host.hpp>

#include "parts.hpp"

namespace skeleton {
namespace {

// This runs in a process of its own, and the core caches the answer.
std::vector<sdk::Description> enumerate() {
  // DRIVER: start it, and describe each of its devices. With none, say why and what to do.
  if (!sdk::environment_variable("SKELETON_UNPLUGGED").empty()) {
    throw sdk::Error(PP_ERROR_NO_DEVICE, "the device is unplugged", "unset SKELETON_UNPLUGGED");
  }
  return {{
      .name = "Skeleton device",
      .dialect = PP_DIALECT_C,  // DRIVER: the language that its compiler accepts
      .target = "generic",      // DRIVER: the architecture, which comes back in `compile`
      .driver = "none",
      .kind = PP_DEVICE_OTHER,
      .memory_bytes = kMemoryBytes,
      // DRIVER: give .uuid or .pci_address too, if another plugin can reach the same card.
      .capabilities =
          {
              {PP_CAP_FP64, 1},
              {PP_CAP_ATOMICS64, 1},
              {PP_CAP_EXACT_FP, 1},
              // Schedules follow these limits.
              {PP_CAP_COMPUTE_UNITS, 1},
              {PP_CAP_LANES_PER_UNIT, 1},
              {PP_CAP_SUBGROUP_WIDTH, 1},
              {PP_CAP_MAX_GROUP_SIZE, 1},
              {PP_CAP_MAX_ALLOCATION, kMemoryBytes},
              {PP_CAP_MAX_BINDINGS, 1024},
              // Placement follows these estimates. `ppinfo --bench` measures the first five.
              {PP_CAP_BYTES_PER_SECOND, 5'000'000'000},
              {PP_CAP_FP32_PER_SECOND, 8'000'000'000},
              {PP_CAP_FP64_PER_SECOND, 4'000'000'000},
              {PP_CAP_LINK_BYTES_PER_SECOND, 3'000'000'000},
              {PP_CAP_LAUNCH_NS, 1'000},
              {PP_CAP_STARTUP_NS, 1'000'000},
              {PP_CAP_COMPILE_NS, 100'000'000},
          },
  }};
}

// DRIVER: every variable that changes its list of devices, or its compiler.
constexpr const char* kEnvironment[] = {"SKELETON_UNPLUGGED", "PATH", nullptr};

constexpr sdk::Backend kBackend = {
    .name = "skeleton",
    .environment = kEnvironment,
    .enumerate = enumerate,
    .open = open_device,
    .compiler_identity = compiler_identity,
    .compile = compile,
};

}  // namespace
}  // namespace skeleton

// This must start no driver.
const pp_plugin* pp_plugin_entry(const pp_services* services) {
  return pp::sdk::publish(skeleton::kBackend, services);
}

#include "compiler.hpp"
#include "device.hpp"
#include "discovery.hpp"
#include "target.hpp"

namespace pp::hip {
namespace {

// Those that hide devices come last, so that they are also a list of their own.
constexpr const char* kEnvironment[] = {"ROCM_PATH",
                                        "LD_LIBRARY_PATH",
                                        "HSA_OVERRIDE_GFX_VERSION",
                                        "HSA_XNACK",
                                        "HIP_VISIBLE_DEVICES",
                                        "ROCR_VISIBLE_DEVICES",
                                        "CUDA_VISIBLE_DEVICES",
                                        "GPU_DEVICE_ORDINAL",
                                        nullptr};
constexpr const char* const* kVisibility = kEnvironment + 4;

constexpr sdk::Backend kBackend = {
    .name = "hip",
    .environment = kEnvironment,
    .enumerate = describe_devices,
    .open = open_device,
    .compiler_identity = compiler_identity,
    .compile = compile,
    .describe_target = describe_target,
    .visibility = kVisibility,
    .note = "This plugin has never run on AMD hardware. Check it on yours: ppinfo --test hip",
    .interop = true,
};

}  // namespace
}  // namespace pp::hip

const pp_plugin* pp_plugin_entry(const pp_services* services) {
  return pp::sdk::publish(pp::hip::kBackend, services);
}

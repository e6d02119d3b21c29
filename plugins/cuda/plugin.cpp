#include "compiler.hpp"
#include "device.hpp"
#include "discovery.hpp"
#include "target.hpp"

namespace pp::cuda {
namespace {

constexpr const char* kEnvironment[] = {
    "CUDA_VISIBLE_DEVICES", "CUDA_DEVICE_ORDER", "CUDA_PATH", "CUDA_HOME", "PP_NVRTC",
    "PP_NVRTC_PATH",        "LD_LIBRARY_PATH",   nullptr};
constexpr const char* kVisibility[] = {"CUDA_VISIBLE_DEVICES", nullptr};

constexpr sdk::Backend kBackend = {
    .name = "cuda",
    .environment = kEnvironment,
    .enumerate = describe_devices,
    .open = open_device,
    .compiler_identity = compiler_identity,
    .compile = compile,
    .describe_target = describe_target,
    .visibility = kVisibility,
    .interop = true,
    .graphs = true,
    .peers = true,
};

}  // namespace
}  // namespace pp::cuda

const pp_plugin* pp_plugin_entry(const pp_services* services) {
  return pp::sdk::publish(pp::cuda::kBackend, services);
}

#include <perfport/sdk/backend.hpp>

#include "device.hpp"
#include "discovery.hpp"
#include "module.hpp"

namespace pp::webgpu {
namespace {

constexpr const char* kEnvironment[] = {"VK_DRIVER_FILES",
                                        "VK_ADD_DRIVER_FILES",
                                        "VK_ICD_FILENAMES",
                                        "VK_LOADER_DRIVERS_SELECT",
                                        "VK_LOADER_DRIVERS_DISABLE",
                                        "MESA_VK_DEVICE_SELECT",
                                        "MESA_VK_DEVICE_SELECT_FORCE_DEFAULT_DEVICE",
                                        "DRI_PRIME",
                                        "XDG_CONFIG_DIRS",
                                        "XDG_DATA_DIRS",
                                        "LD_LIBRARY_PATH",
                                        "LD_PRELOAD",
                                        nullptr};

constexpr sdk::Backend kBackend = {
    .name = "webgpu",
    .environment = kEnvironment,
    .enumerate = describe_devices,
    .open = open_device,
    .compiler_identity = compiler_identity,
    .compile = compile,
    .note = "it runs floating-point loops only when it is named, or under --fp reorder",
    .graphs = true,
};

}  // namespace
}  // namespace pp::webgpu

const pp_plugin* pp_plugin_entry(const pp_services* services) {
  return pp::sdk::publish(pp::webgpu::kBackend, services);
}

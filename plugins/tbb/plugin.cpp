#include "compiler.hpp"
#include "device.hpp"
#include "discovery.hpp"

namespace pp::tbb {
namespace {

constexpr const char* kEnvironment[] = {"PP_CC", "PATH", nullptr};

constexpr sdk::Backend kBackend = {
    .name = "tbb",
    .environment = kEnvironment,
    .enumerate = describe_devices,
    .open = open_device,
    .compiler_identity = compiler_identity,
    .compile = compile,
    .describe_target = describe_target,
};

}  // namespace
}  // namespace pp::tbb

const pp_plugin* pp_plugin_entry(const pp_services* services) {
  return pp::sdk::publish(pp::tbb::kBackend, services);
}

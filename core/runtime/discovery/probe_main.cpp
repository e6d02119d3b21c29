// pp-probe PLUGIN: loads one plugin and writes its record to the answer descriptor.
#include <fcntl.h>
#include <link.h>
#include <sys/resource.h>

#include <cstdio>

#include "discovery/loader.hpp"
#include "discovery/probe.hpp"
#include "support/descriptor.hpp"
#include "support/error.hpp"

namespace pp::runtime {
namespace {

int add_library(dl_phdr_info* library, size_t /*size*/, void* user) {
  if (library->dlpi_name[0] == '/') {
    static_cast<PluginRecord*>(user)->libraries.try_emplace(library->dlpi_name);
  }
  return 0;
}

std::vector<DeviceRecord> describe_devices(const pp_plugin& plugin) {
  std::vector<DeviceRecord> devices;
  if (plugin.enumerate(append_device, &devices) != PP_OK || devices.empty()) {
    fail(PP_ERROR_NO_DEVICE, *last_error() != '\0' ? last_error() : "it found no device");
  }
  for (DeviceRecord& device : devices) {
    if (device.capability(PP_CAP_HOST_MEMORY) != 0 && plugin.memory_wrap == nullptr) {
      fail(PP_ERROR_UNSUPPORTED, "its table lacks the function memory_wrap");
    }
    const pp_status status =
        plugin.compiler_identity(device.target.c_str(), append_bytes, &device.compiler);
    if (status != PP_OK) {
      device.compiler.clear();
      device.no_compiler = status == PP_ERROR_NOT_FOUND ? last_error() : "";
    }
  }
  return devices;
}

PluginRecord describe(const char* path) {
  PluginRecord record;
  try {
    const pp_plugin plugin = load_plugin(path);
    record.name = plugin.name;
    record.note = or_empty(plugin.note);
    for (const char* const* name = plugin.environment; name != nullptr && *name != nullptr;
         ++name) {
      record.variables.emplace_back(*name);
    }
    record.devices = describe_devices(plugin);
  } catch (const std::exception& error) {
    record.reason = error.what();
    record.remedy = last_remedy();
  }
  dl_iterate_phdr(add_library, &record);
  return record;
}

}  // namespace
}  // namespace pp::runtime

int main(int argc, char** argv) {
  using namespace pp::runtime;
  if (argc != 2 || fcntl(kAnswerDescriptor, F_SETFD, FD_CLOEXEC) != 0) {
    std::fputs("pp-probe is a helper of libperfport; run ppinfo instead\n", stderr);
    return 2;
  }
  const rlimit no_core_file{0, 0};
  setrlimit(RLIMIT_CORE, &no_core_file);
  alarm(2 * kProbeDeadline.count());  // ends a hang even if the parent has gone
  const bool sent = Descriptor(kAnswerDescriptor).write_all(encode(describe(argv[1])));
  _exit(sent ? 0 : 1);  // a driver's exit handlers can crash or hang too
}

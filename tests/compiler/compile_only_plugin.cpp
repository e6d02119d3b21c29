// A typical device of PP_TEST_TARGET that runs nothing, so that a machine with no GPU meets the
// variants that one would. The real plugin in PP_TEST_PLUGIN describes it and compiles for it;
// with PP_TEST_SOURCES, each source is saved in that folder instead.
#include <dlfcn.h>
#include <perfport/plugin.h>

#include <cstdlib>
#include <fstream>
#include <string>
#include <vector>

namespace {

const char* const kEnvironment[] = {"PP_TEST_PLUGIN", "PP_TEST_TARGET", nullptr};

const pp_services* services = nullptr;

const pp_plugin* real_plugin() {
  const char* path = std::getenv(kEnvironment[0]);
  void* library = path != nullptr ? dlopen(path, RTLD_NOW | RTLD_LOCAL) : nullptr;
  return library == nullptr ? nullptr
                            : reinterpret_cast<decltype(&pp_plugin_entry)>(
                                  dlsym(library, "pp_plugin_entry"))(services);
}

struct Receiver {
  pp_device_sink sink;
  void* user;
};

// The first device works on host memory, which saves copying. The second also lacks fp64.
void list_devices(void* receiver, const pp_device_description* typical) {
  const auto [sink, user] = *static_cast<Receiver*>(receiver);
  for (const std::string_view lacked : {"", PP_CAP_FP64}) {
    std::vector capabilities(typical->capabilities,
                             typical->capabilities + typical->capability_count);
    std::erase_if(capabilities, [&](const pp_capability& capability) {
      return capability.name == lacked || capability.name == std::string_view(PP_CAP_HOST_MEMORY);
    });
    capabilities.push_back({PP_CAP_HOST_MEMORY, 1});
    pp_device_description device = *typical;
    device.kind = PP_DEVICE_OTHER;
    device.memory_bytes = uint64_t{1} << 36;
    device.capabilities = capabilities.data();
    device.capability_count = capabilities.size();
    sink(user, &device);
  }
}

pp_status enumerate(pp_device_sink sink, void* user) {
  if (real_plugin() == nullptr) {
    return services->fail(PP_ERROR_NOT_FOUND, "the real plugin was left out of this build");
  }
  Receiver receiver{sink, user};
  return real_plugin()->describe_target(std::getenv(kEnvironment[1]), list_devices, &receiver);
}

pp_status compile(const pp_compile_request* request, pp_bytes_sink sink, void* user) {
  const char* folder = std::getenv("PP_TEST_SOURCES");
  if (folder == nullptr) {
    return real_plugin()->compile(request, sink, user);
  }
  const size_t name = std::hash<std::string_view>()(request->source);
  std::ofstream(folder + ('/' + std::to_string(name))) << request->source;
  sink(user, "saved", 5);
  return PP_OK;
}

template <typename... Arguments>
pp_status succeed(Arguments...) {
  return PP_OK;
}

template <typename... Arguments>
void ignore(Arguments...) {}

// Handles are never followed, so any address will do.
template <typename Handle>
pp_status make(Handle** handle) {
  static char anything = 0;
  *handle = reinterpret_cast<Handle*>(&anything);
  return PP_OK;
}

const pp_plugin kTable = {
    .struct_size = sizeof(pp_plugin),
    .abi_major = PP_ABI_MAJOR,
    .abi_minor = PP_ABI_MINOR,
    .name = "idle",
    .environment = kEnvironment,
    .enumerate = enumerate,
    .device_open = [](uint32_t, pp_backend_device** out) { return make(out); },
    .device_close = ignore,
    .memory_allocate = [](pp_backend_device*, uint64_t,
                          pp_backend_memory** out) { return make(out); },
    .memory_wrap = [](pp_backend_device*, void*, uint64_t,
                      pp_backend_memory** out) { return make(out); },
    .memory_free = ignore,
    .queue_create = [](pp_backend_device*, pp_backend_queue** out) { return make(out); },
    .queue_destroy = ignore,
    .queue_finish = succeed,
    .queue_wait = succeed,
    .copy = succeed,
    .fill = succeed,
    .dispatch = succeed,
    .event_create = [](pp_backend_device*, int32_t, pp_backend_event** out) { return make(out); },
    .event_destroy = ignore,
    .event_record = succeed,
    .event_wait = succeed,
    .event_seconds = succeed,
    .compiler_identity =
        [](const char* target, pp_bytes_sink sink, void* user) {
          return real_plugin()->compiler_identity(target, sink, user);
        },
    .compile = compile,
    .module_load = [](pp_backend_device*, const void*, size_t,
                      pp_backend_module** out) { return make(out); },
    .module_unload = ignore,
    .module_function = [](pp_backend_module*, const char*,
                          pp_backend_function** out) { return make(out); },
};

}  // namespace

const pp_plugin* pp_plugin_entry(const pp_services* given) {
  services = given;
  return &kTable;
}

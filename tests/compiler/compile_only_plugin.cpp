// A device shaped like an H100 that compiles with the real cuda plugin and runs nothing, so that a
// machine with no GPU meets the variants that one would.
#include <dlfcn.h>
#include <perfport/plugin.h>

#include <cstdlib>
#include <iterator>

namespace {

const pp_services* services = nullptr;
const pp_plugin* cuda = nullptr;

pp_status enumerate(pp_device_sink sink, void* user) {
  if (cuda == nullptr) {
    return services->fail(PP_ERROR_NOT_FOUND, "there is no cuda plugin");
  }
  const pp_capability capabilities[] = {{PP_CAP_FP64, 1},
                                        {PP_CAP_ATOMICS64, 1},
                                        {PP_CAP_EXACT_FP, 1},
                                        {PP_CAP_SHUFFLE, 1},
                                        {PP_CAP_HOST_MEMORY, 1},
                                        {PP_CAP_COMPUTE_UNITS, 132},
                                        {PP_CAP_SUBGROUP_WIDTH, 32},
                                        {PP_CAP_LANES_PER_UNIT, 2048},
                                        {PP_CAP_MAX_GROUP_SIZE, 1024},
                                        {PP_CAP_SHARED_BYTES, 48 << 10}};
  pp_device_description device{.struct_size = sizeof device,
                               .name = "NVRTC alone",
                               .dialect = PP_DIALECT_CUDA,
                               .target = "sm_90",
                               .driver = "none",
                               .kind = PP_DEVICE_OTHER,
                               .memory_bytes = uint64_t{1} << 36,
                               .capabilities = capabilities,
                               .capability_count = std::size(capabilities)};
  sink(user, &device);
  // A second one lacks the first capability, fp64.
  device.capabilities++;
  device.capability_count--;
  sink(user, &device);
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

const char* const kEnvironment[] = {"PP_TEST_CUDA_PLUGIN", nullptr};

const pp_plugin kTable = {
    .struct_size = sizeof(pp_plugin),
    .abi_major = PP_ABI_MAJOR,
    .abi_minor = PP_ABI_MINOR,
    .name = "nvrtc",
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
    .compiler_identity = [](const char* target, pp_bytes_sink sink,
                            void* user) { return cuda->compiler_identity(target, sink, user); },
    .compile = [](const pp_compile_request* request, pp_bytes_sink sink,
                  void* user) { return cuda->compile(request, sink, user); },
    .module_load = [](pp_backend_device*, const void*, size_t,
                      pp_backend_module** out) { return make(out); },
    .module_unload = ignore,
    .module_function = [](pp_backend_module*, const char*,
                          pp_backend_function** out) { return make(out); },
};

}  // namespace

const pp_plugin* pp_plugin_entry(const pp_services* given) {
  services = given;
  const char* path = std::getenv(kEnvironment[0]);
  if (void* library = path != nullptr ? dlopen(path, RTLD_NOW | RTLD_LOCAL) : nullptr) {
    cuda = reinterpret_cast<decltype(&pp_plugin_entry)>(dlsym(library, "pp_plugin_entry"))(given);
  }
  return &kTable;
}

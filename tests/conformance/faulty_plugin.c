/* A plugin in plain C, which is the plugin of FAULTY_INNER with the fault that FAULT names. */
#include <dlfcn.h>
#include <perfport/plugin.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

static const pp_services* core;
static const pp_plugin* inner;
static pp_plugin table;

static int has(const char* fault) {
  const char* chosen = getenv("FAULT");
  return chosen != NULL && strcmp(chosen, fault) == 0;
}

struct receiver {
  pp_device_sink sink;
  void* user;
};

static void describe(void* user, const pp_device_description* given) {
  static const char* const older[] = {"older"};
  const struct receiver* receiver = user;
  pp_device_description device = *given;
  device.dialect = has("dialect") ? "esperanto" : device.dialect;
  device.uuid = has("uuid") ? "GPU-0123" : NULL;
  device.memory_bytes = 128 << 20; /* which keeps the arrays of `ppinfo --bench` small */
  device.binary_targets = older;
  device.binary_target_count = 1;
  receiver->sink(receiver->user, &device);
}

static pp_status enumerate(pp_device_sink sink, void* user) {
  struct receiver receiver = {sink, user};
  return has("silent") ? PP_ERROR_NO_DEVICE : inner->enumerate(describe, &receiver);
}

static void describe_typical(void* user, const pp_device_description* given) {
  pp_capability capabilities[64];
  pp_device_description device = *given;
  memcpy(capabilities, device.capabilities, device.capability_count * sizeof *capabilities);
  capabilities[device.capability_count++] = (pp_capability){PP_CAP_SHUFFLE, has("boasts")};
  device.capabilities = capabilities;
  describe(user, &device);
}

static pp_status describe_target(const char* target, pp_device_sink sink, void* user) {
  struct receiver receiver = {sink, user};
  if (strcmp(target, "older") != 0 && !has("any-target")) {
    return core->fail(PP_ERROR_NOT_FOUND, "the only such target is 'older'");
  }
  return inner->enumerate(describe_typical, &receiver);
}

static pp_status fill(pp_backend_queue* queue, pp_backend_memory* memory, uint64_t offset,
                      uint64_t size, uint8_t byte) {
  if (has("crash")) {
    abort();
  }
  if (has("exit")) {
    _exit(0);
  }
  while (has("hang")) {
    pause();
  }
  return inner->fill(queue, memory, offset, has("fill") ? size / 4 * 4 : size, byte);
}

static pp_status copy(pp_backend_queue* queue, const pp_copy* given) {
  pp_copy request = *given;
  request.source.pitch = has("pitch") ? request.row_bytes : request.source.pitch;
  return inner->copy(queue, &request);
}

static pp_status dispatch(pp_backend_queue* queue, const pp_dispatch* given) {
  pp_binding bindings[8];
  pp_dispatch request = *given;
  for (size_t i = 0; i < given->binding_count; ++i) {
    bindings[i] = given->bindings[i];
    bindings[i].origin = has("origin") ? 0 : bindings[i].origin;
  }
  request.struct_size = sizeof request;
  request.bindings = bindings;
  request.groups[0] -= has("groups");
  return inner->dispatch(queue, &request);
}

static pp_status compiler_identity(const char* target, pp_bytes_sink sink, void* user) {
  if (has("no-compiler") || has("hidden-compiler")) {
    return core->fail(PP_ERROR_NOT_FOUND, "install faultycc");
  }
  return inner->compiler_identity(target, sink, user);
}

static pp_status compile(const pp_compile_request* request, pp_bytes_sink sink, void* user) {
  if (has("no-compiler")) {
    return core->fail(PP_ERROR_NOT_FOUND, "install faultycc");
  }
  if (has("prints")) {
    puts("compiling");
  }
  if (has("binary") && strcmp(request->target, "older") == 0) {
    sink(user, "not a library", 13);
    return PP_OK;
  }
  return inner->compile(request, sink, user);
}

static pp_status function_describe(pp_backend_function* function, uint32_t group_size,
                                   pp_resources* resources) {
  const pp_status status = inner->function_describe(function, group_size, resources);
  if (has("occupancy")) {
    resources->occupancy = 50;
  }
  return status;
}

static void device_close(pp_backend_device* device) {
  if (has("at-exit")) {
    atexit(abort);
  }
  inner->device_close(device);
}

const pp_plugin* pp_plugin_entry(const pp_services* services) {
  static const char* const environment[] = {"FAULT", "SKELETON_UNPLUGGED", NULL};
  const pp_plugin* (*entry)(const pp_services*) =
      dlsym(dlopen(getenv("FAULTY_INNER"), RTLD_NOW), "pp_plugin_entry");
  core = services;
  inner = entry(services);
  table = *inner;
  table.name = "faulty";
  table.environment = environment;
  table.note = "for tests only";
  table.enumerate = enumerate;
  table.describe_target = describe_target;
  table.device_close = device_close;
  table.fill = fill;
  table.copy = copy;
  table.dispatch = dispatch;
  table.compiler_identity = compiler_identity;
  table.compile = compile;
  table.function_describe = function_describe;
  if (has("minimal")) {
    table.struct_size = offsetof(pp_plugin, queue_native);
    table.memory_wrap = NULL;
    table.memory_allocate_visible = NULL;
    table.pinned_allocate = NULL;
    table.pinned_free = NULL;
  }
  return &table;
}

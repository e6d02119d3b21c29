// The C table over the classes of backend.hpp.
#include "table.hpp"

#include <algorithm>
#include <atomic>
#include <cstdio>
#include <cstring>
#include <perfport/sdk/host.hpp>

struct pp_backend_module {
  std::unique_ptr<pp::sdk::Module> module;
  std::mutex mutex;
};

namespace pp::sdk {
namespace {

std::atomic<const Backend*> the_backend;
std::atomic<const pp_services*> the_services;

template <typename Handle, typename Make>
pp_status create(Handle** handle, const Make& make) {
  return guarded([&] { *handle = reinterpret_cast<Handle*>(make().release()); });
}

const char* null_if_empty(const std::string& text) {
  return text.empty() ? nullptr : text.c_str();
}

void describe(const Description& device, pp_device_sink sink, void* user) {
  std::vector<const char*> binary_targets;
  for (const std::string& target : device.binary_targets) {
    binary_targets.push_back(target.c_str());
  }
  const pp_device_description description = {
      .struct_size = sizeof description,
      .name = device.name.c_str(),
      .dialect = device.dialect.c_str(),
      .target = device.target.c_str(),
      .driver = device.driver.c_str(),
      .kind = device.kind,
      .memory_bytes = device.memory_bytes,
      .uuid = null_if_empty(device.uuid),
      .pci_address = null_if_empty(device.pci_address),
      .capabilities = device.capabilities.data(),
      .capability_count = device.capabilities.size(),
      .binary_targets = binary_targets.data(),
      .binary_target_count = binary_targets.size(),
  };
  sink(user, &description);
}

pp_status enumerate(pp_device_sink sink, void* user) {
  return guarded([&] {
    for (const Description& device : the_backend.load()->enumerate()) {
      describe(device, sink, user);
    }
  });
}

pp_status describe_target(const char* target, pp_device_sink sink, void* user) {
  return guarded([&] { describe(the_backend.load()->describe_target(target), sink, user); });
}

pp_status device_open(uint32_t index, pp_backend_device** device) {
  return guarded([&] { *device = new pp_backend_device{the_backend.load()->open(index)}; });
}

void device_close(pp_backend_device* device) {
  delete device;
}

pp_status memory_allocate(pp_backend_device* device, uint64_t size, pp_backend_memory** memory) {
  return create(memory, [&] { return device->device->allocate(std::max<uint64_t>(size, 1)); });
}

pp_status memory_wrap(pp_backend_device* device, void* host, uint64_t size,
                      pp_backend_memory** memory) {
  return create(memory, [&] { return device->device->wrap(host, size); });
}

pp_status memory_allocate_visible(pp_backend_device* device, uint64_t size,
                                  pp_backend_memory** memory, void** host) {
  return create(memory, [&] {
    auto made = device->device->allocate_visible(std::max<uint64_t>(size, 1));
    *host = made->native();
    return made;
  });
}

void memory_free(pp_backend_device*, pp_backend_memory* memory) {
  delete reinterpret_cast<Memory*>(memory);
}

void* memory_native(pp_backend_memory* memory) {
  return memory != nullptr ? object_of<Memory>(memory).native() : nullptr;
}

pp_status pinned_allocate(pp_backend_device* device, uint64_t size, void** host) {
  return guarded([&] {
    auto memory = device->device->allocate_pinned(std::max<uint64_t>(size, 1));
    void* address = memory->native();
    const std::lock_guard lock(device->mutex);
    device->pinned.emplace(address, std::move(memory));
    *host = address;
  });
}

void pinned_free(pp_backend_device* device, void* host) {
  const std::lock_guard lock(device->mutex);
  device->pinned.erase(host);
}

pp_status queue_create(pp_backend_device* device, pp_backend_queue** queue) {
  return create(queue, [&] { return device->device->create_queue(); });
}

void queue_destroy(pp_backend_queue* queue) {
  delete reinterpret_cast<Queue*>(queue);
}

pp_status queue_finish(pp_backend_queue* queue) {
  return guarded([&] { object(queue).finish(); });
}

pp_status queue_wait(pp_backend_queue* queue, pp_backend_event* event) {
  return guarded([&] { object(queue).wait(object(event)); });
}

pp_status queue_native(pp_backend_queue* queue, NativeBody body, void* user) {
  pp_status of_body = PP_OK;
  const pp_status ours = guarded([&] { of_body = object(queue).run_native(body, user); });
  return ours != PP_OK ? ours : of_body;
}

pp_status copy(pp_backend_queue* queue, const pp_copy* given) {
  return guarded([&] {
    pp_copy request = full_size(given);
    if (request.rows == 0 || request.row_bytes == 0) {
      return;
    }
    if (request.rows > 1 &&
        std::min(request.source.pitch, request.destination.pitch) < request.row_bytes) {
      throw Error(PP_ERROR_INVALID_ARGUMENT, "a copy's pitch is shorter than its rows");
    }
    if (request.rows == 1 || (request.source.pitch == request.row_bytes &&
                              request.destination.pitch == request.row_bytes)) {
      request.row_bytes *= request.rows;
      request.rows = 1;
      request.source.pitch = request.row_bytes;
      request.destination.pitch = request.row_bytes;
    }
    object(queue).copy(request);
  });
}

pp_status fill(pp_backend_queue* queue, pp_backend_memory* memory, uint64_t offset, uint64_t size,
               uint8_t byte) {
  return guarded([&] {
    if (size != 0) {
      object(queue).fill(object_of<Memory>(memory), offset, size, byte);
    }
  });
}

pp_status dispatch(pp_backend_queue* queue, const pp_dispatch* given) {
  return guarded([&] { object(queue).dispatch(checked(given)); });
}

pp_status event_create(pp_backend_device* device, int32_t timed, pp_backend_event** event) {
  return create(event, [&] { return device->device->create_event(timed != 0); });
}

void event_destroy(pp_backend_event* event) {
  delete reinterpret_cast<Event*>(event);
}

pp_status event_record(pp_backend_queue* queue, pp_backend_event* event) {
  return guarded([&] { object(queue).record(object(event)); });
}

pp_status event_wait(pp_backend_event* event) {
  return guarded([&] { object(event).wait(); });
}

pp_status event_query(pp_backend_event* event, int32_t* reached) {
  return guarded([&] { *reached = object(event).reached() ? 1 : 0; });
}

pp_status event_seconds(pp_backend_event* start, pp_backend_event* end, double* seconds) {
  return guarded([&] { *seconds = object(end).seconds_since(object(start)); });
}

pp_status compiler_identity(const char* target, pp_bytes_sink sink, void* user) {
  return guarded([&] {
    const std::string identity = the_backend.load()->compiler_identity(target);
    sink(user, identity.data(), identity.size());
  });
}

pp_status compile(const pp_compile_request* given, pp_bytes_sink sink, void* user) {
  return guarded([&] {
    const pp_compile_request request = full_size(given);
    const std::string binary = the_backend.load()->compile({
        .target = request.target,
        .source = {request.source, request.source_size},
        .fusing = (request.flags & PP_COMPILE_NO_FUSING) == 0,
        .options = {request.options, request.options + request.option_count},
    });
    sink(user, binary.data(), binary.size());
  });
}

pp_status module_load(pp_backend_device* device, const void* binary, size_t size,
                      pp_backend_module** module) {
  return guarded([&] {
    *module = new pp_backend_module{device->device->load({static_cast<const char*>(binary), size})};
  });
}

void module_unload(pp_backend_module* module) {
  delete module;
}

pp_status module_function(pp_backend_module* module, const char* entry,
                          pp_backend_function** function) {
  return guarded([&] {
    const std::lock_guard lock(module->mutex);
    *function = reinterpret_cast<pp_backend_function*>(&module->module->function(entry));
  });
}

pp_status function_describe(pp_backend_function* function, uint32_t group_size,
                            pp_resources* resources) {
  return guarded([&] {
    pp_resources found = object_of<Function>(function).describe(group_size);
    found.struct_size = resources->struct_size;
    std::memcpy(resources, &found, std::min(found.struct_size, sizeof found));
  });
}

const void* extension(const char* name) {
  return find_extension(*the_backend.load(), name);
}

}  // namespace

pp_status report_exception() noexcept {
  const pp_services services = full_size(the_services.load());
  try {
    throw;
  } catch (const Error& error) {
    services.fail(error.status(), error.what());
    if (services.advise != nullptr && !error.remedy().empty()) {
      services.advise(error.remedy().c_str());
    }
    return error.status();
  } catch (const std::bad_alloc&) {
    return services.fail(PP_ERROR_OUT_OF_MEMORY, "out of host memory");
  } catch (const std::exception& error) {
    return services.fail(PP_ERROR_INTERNAL, error.what());
  } catch (...) {
    return services.fail(PP_ERROR_INTERNAL, "a driver threw an unknown exception");
  }
}

std::unique_ptr<Memory> Device::allocate_visible(uint64_t) {
  throw Error(PP_ERROR_UNSUPPORTED, "this device cannot store into host memory");
}

std::unique_ptr<Memory> Device::wrap(void*, uint64_t) {
  throw Error(PP_ERROR_UNSUPPORTED, "this device cannot work on host memory in place");
}

std::unique_ptr<Memory> Device::allocate_pinned(uint64_t size) {
  return allocate_host(size);
}

void log(int32_t level, const char* message) {
  the_services.load()->log(level, message);
}

const pp_plugin* publish(const Backend& backend, const pp_services* services) {
  the_backend = &backend;
  the_services = services;
  static const pp_plugin table = {
      .struct_size = sizeof(pp_plugin),
      .abi_major = PP_ABI_MAJOR,
      .abi_minor = PP_ABI_MINOR,
      .name = backend.name,
      .environment = backend.environment,
      .enumerate = enumerate,
      .device_open = device_open,
      .device_close = device_close,
      .memory_allocate = memory_allocate,
      .memory_wrap = memory_wrap,
      .memory_allocate_visible = memory_allocate_visible,
      .memory_free = memory_free,
      .pinned_allocate = pinned_allocate,
      .pinned_free = pinned_free,
      .queue_create = queue_create,
      .queue_destroy = queue_destroy,
      .queue_finish = queue_finish,
      .queue_wait = queue_wait,
      .copy = copy,
      .fill = fill,
      .dispatch = dispatch,
      .event_create = event_create,
      .event_destroy = event_destroy,
      .event_record = event_record,
      .event_wait = event_wait,
      .event_seconds = event_seconds,
      .compiler_identity = compiler_identity,
      .compile = compile,
      .module_load = module_load,
      .module_unload = module_unload,
      .module_function = module_function,
      .queue_native = queue_native,
      .memory_native = memory_native,
      .extension = extension,
      .describe_target = backend.describe_target != nullptr ? describe_target : nullptr,
      .visibility = backend.visibility,
      .note = backend.note,
      .event_query = event_query,
      .function_describe = function_describe,
  };
  return &table;
}

std::string format_uuid(std::span<const unsigned char, 16> bytes) {
  std::string text;
  for (const unsigned char byte : bytes) {
    char digits[3];
    std::snprintf(digits, sizeof digits, "%02x", byte);
    text += digits;
  }
  return text;
}

std::string format_pci_address(unsigned domain, unsigned bus, unsigned device, unsigned function) {
  char text[40];
  std::snprintf(text, sizeof text, "%04x:%02x:%02x.%x", domain, bus, device, function);
  return text;
}

}  // namespace pp::sdk

// A plugin with made-up devices. Tests copy it, and the copy's file name chooses what it is:
//
//   gpu, alt   two routes to one card with its own memory; alt starts slower
//   far        another, slower card, with no pinned memory and no fp64
//   cpu, cpu2  two routes that work on host memory
//   others     a fault while loading or probing: see pp_plugin_entry and enumerate
//
// Queues put work off until something waits for it, and fresh memory is poisoned, so a missing wait
// or transfer gives a wrong answer. Destroying what queued work uses aborts.
//
// MOCK_JOURNAL names a file that gets a line for each notable call. MOCK_COMPILER is the compiler's
// identity. MOCK_ABSENT, MOCK_NO_OPEN, MOCK_NO_COMPILE and MOCK_NO_MEMORY name a copy that fails
// so.
#include <dlfcn.h>
#include <perfport/plugin.h>
#include <unistd.h>

#include <array>
#include <csignal>
#include <cstdio>
#include <cstdlib>
#include <cstring>
#include <mutex>
#include <string>
#include <string_view>

#include "mock_kernels.hpp"

using pp::test::MockGeometry;
using pp::test::MockScalars;

struct pp_backend_memory {
  uint8_t* bytes;
  uint64_t size;
  bool owned;
};

struct pp_backend_function {
  std::string_view name;
};

struct pp_backend_module {
  pp_backend_device* device;
  std::array<pp_backend_function, 5> functions{
      {{"set"}, {"mix"}, {"geometry"}, {"fault"}, {"bad"}}};
};

namespace {

struct Command {
  std::string_view name;
  pp_backend_function* function = nullptr;
  std::array<pp_backend_memory*, 2> memories{};
  std::array<uint8_t*, 2> bytes{};  // destination, source
  uint64_t size = 0;
  MockGeometry geometry{};
};

}  // namespace

// A fixed ring, so that enqueuing allocates nothing.
struct pp_backend_queue {
  std::mutex mutex;
  std::array<Command, 64> ring;
  uint64_t queued = 0;
  uint64_t done = 0;
  bool faulted = false;
};

struct pp_backend_device {
  pp_backend_queue queue;
};

struct pp_backend_event {
  pp_backend_queue* queue = nullptr;
  uint64_t position = 0;
};

namespace {

const pp_services* core = nullptr;
std::array<char, 32> own_name{};

bool is(std::string_view name) {
  return name == own_name.data();
}

bool is_named_by(const char* variable) {
  const char* value = std::getenv(variable);
  return value != nullptr && is(value);
}

void journal(const char* event) {
  if (const char* path = std::getenv("MOCK_JOURNAL")) {
    if (FILE* file = std::fopen(path, "a")) {
      std::fprintf(file, "%s %s\n", own_name.data(), event);
      std::fclose(file);
    }
  }
}

void execute(pp_backend_queue& queue, const Command& command) {
  const auto [out, in] = command.bytes;
  const MockScalars& scalars = command.geometry.scalars;
  if (command.name == "fault") {
    queue.faulted = true;
  } else if (command.name == "copy") {
    std::memmove(out, in, command.size);
  } else if (command.name == "fill") {
    std::memset(out, static_cast<int>(scalars.k), command.size);
  } else if (command.name == "geometry") {
    std::memcpy(out, &command.geometry, sizeof(MockGeometry));
  } else {
    pp::test::run_mock_kernel(command.name == "mix", out, in, scalars, command.size);
  }
}

pp_status run_until(pp_backend_queue& queue, uint64_t position) {
  for (; queue.done < position; ++queue.done) {
    if (!queue.faulted) {
      execute(queue, queue.ring[queue.done % queue.ring.size()]);
    }
  }
  return queue.faulted ? core->fail(PP_ERROR_DEVICE, "illegal address") : PP_OK;
}

pp_status enqueue(pp_backend_queue* queue, const Command& command) {
  const std::lock_guard lock(queue->mutex);
  if (queue->queued - queue->done == queue->ring.size()) {
    run_until(*queue, queue->done + 1);
  }
  queue->ring[queue->queued++ % queue->ring.size()] = command;
  return PP_OK;
}

template <typename Uses>
void abort_if_queued(pp_backend_queue& queue, const Uses& uses) {
  const std::lock_guard lock(queue.mutex);
  for (uint64_t i = queue.done; i < queue.queued; ++i) {
    if (uses(queue.ring[i % queue.ring.size()])) {
      std::abort();
    }
  }
}

uint8_t* locate(const pp_copy_end& end, uint64_t size) {
  if (end.memory == nullptr) {
    return static_cast<uint8_t*>(end.host) + end.offset;
  }
  if (end.offset > end.memory->size || size > end.memory->size - end.offset) {
    std::abort();
  }
  return end.memory->bytes + end.offset;
}

pp_status enumerate(pp_device_sink sink, void* user) {
  journal("enumerate");
  if (is("aborts")) {
    std::abort();
  }
  if (is("exits")) {
    _exit(3);
  }
  while (is("hangs")) {
    pause();
  }
  if (is("chatty")) {
    std::puts("Welcome to the driver");
    std::fflush(stdout);
  }
  if (is_named_by("MOCK_ABSENT")) {
    return core->fail(PP_ERROR_NO_DEVICE, "no card is plugged in \xff");
  }
  const bool cpu = is("cpu") || is("cpu2");
  const bool second = is("alt") || is("cpu2");
  const int64_t rate = cpu ? 20'000'000'000 : is("far") ? 200'000'000'000 : 2'000'000'000'000;
  const std::array<pp_capability, 12> capabilities{{
      {PP_CAP_HOST_MEMORY, cpu},
      {PP_CAP_FP64, !is("far")},
      {PP_CAP_COMPUTE_UNITS, cpu ? 4 : 100},
      {PP_CAP_LANES_PER_UNIT, cpu ? 1 : 2048},
      {PP_CAP_MAX_GROUP_SIZE, 1024},
      {PP_CAP_MAX_BINDINGS, cpu ? 0 : 4},
      {PP_CAP_BYTES_PER_SECOND, rate},
      {PP_CAP_FP32_PER_SECOND, 10 * rate},
      {PP_CAP_LINK_BYTES_PER_SECOND, 20'000'000'000},
      {PP_CAP_LAUNCH_NS, cpu ? 500 : 4000},
      {PP_CAP_STARTUP_NS, (cpu ? 0 : 200'000'000) + (second ? 400'000'000 : 0)},
      {PP_CAP_COMPILE_NS, 50'000'000},
  }};
  const pp_device_description device{
      .struct_size = sizeof(device),
      .name = cpu ? "Mock CPU" : "Mock card",
      .dialect = "mock",
      .target = "mock_1",
      .driver = "1.0",
      .kind = cpu ? PP_DEVICE_CPU : PP_DEVICE_GPU,
      .memory_bytes = uint64_t{1} << 30,
      .uuid = is("far") ? "0123456789abcdef0123456789abcdef" : "ffffffffffffffffffffffffffffffff",
      .capabilities = capabilities.data(),
      .capability_count = capabilities.size()};
  sink(user, &device);
  return PP_OK;
}

pp_status dispatch(pp_backend_queue* queue, const pp_dispatch* given) {
  if (given->function->name == "bad") {
    return core->fail(PP_ERROR_INVALID_ARGUMENT, "too many registers");
  }
  Command command{.name = given->function->name, .function = given->function};
  command.size = given->groups[0] * given->group_size[0];
  std::memcpy(command.geometry.groups.data(), given->groups, sizeof(given->groups));
  command.geometry.scalars_size = given->scalars_size;
  std::memcpy(&command.geometry.scalars, given->scalars,
              std::min(given->scalars_size, sizeof(MockScalars)));
  for (size_t i = 0; i < std::min<size_t>(given->binding_count, 2); ++i) {
    if (const auto [memory, origin] = given->bindings[i]; memory != nullptr) {
      command.memories[i] = memory;
      command.bytes[i] = memory->bytes + origin;
    }
  }
  return enqueue(queue, command);
}

void add_memory_functions(pp_plugin& table) {
  table.memory_allocate = [](pp_backend_device*, uint64_t size, pp_backend_memory** memory) {
    journal("allocate");
    if (is_named_by("MOCK_NO_MEMORY")) {
      return core->fail(PP_ERROR_OUT_OF_MEMORY, "the card is full");
    }
    void* bytes = std::aligned_alloc(256, (size + 255) / 256 * 256);
    *memory =
        new pp_backend_memory{static_cast<uint8_t*>(std::memset(bytes, 0xa5, size)), size, true};
    return pp_status{PP_OK};
  };
  table.memory_wrap = [](pp_backend_device*, void* host, uint64_t size, pp_backend_memory** made) {
    *made = new pp_backend_memory{static_cast<uint8_t*>(host), size, false};
    return pp_status{PP_OK};
  };
  table.memory_free = [](pp_backend_device* device, pp_backend_memory* memory) {
    abort_if_queued(device->queue, [&](const Command& command) {
      return command.memories[0] == memory || command.memories[1] == memory;
    });
    std::free(memory->owned ? memory->bytes : nullptr);
    delete memory;
  };
  table.memory_native = [](pp_backend_memory* memory) -> void* { return memory->bytes; };
  if (!is("far")) {
    table.pinned_allocate = [](pp_backend_device*, uint64_t size, void** host) {
      journal("pin");
      *host = std::malloc(size);
      return pp_status{PP_OK};
    };
    table.memory_allocate_visible = [](pp_backend_device*, uint64_t size,
                                       pp_backend_memory** memory, void** host) {
      *host = std::memset(std::malloc(size), 0xa5, size);
      *memory = new pp_backend_memory{static_cast<uint8_t*>(*host), size, true};
      return pp_status{PP_OK};
    };
    table.pinned_free = [](pp_backend_device*, void* host) { std::free(host); };
  }
}

void add_queue_functions(pp_plugin& table) {
  table.queue_create = [](pp_backend_device* device, pp_backend_queue** queue) {
    *queue = &device->queue;
    return pp_status{PP_OK};
  };
  table.queue_destroy = [](pp_backend_queue* queue) {
    abort_if_queued(*queue, [](const Command&) { return true; });
  };
  table.queue_finish = [](pp_backend_queue* queue) {
    journal("finish");
    const std::lock_guard lock(queue->mutex);
    return run_until(*queue, queue->queued);
  };
  table.queue_native = [](pp_backend_queue* queue, pp_status (*body)(void*, void*), void* user) {
    const std::lock_guard lock(queue->mutex);
    run_until(*queue, queue->queued);
    return body(user, queue);
  };
  table.copy = [](pp_backend_queue* queue, const pp_copy* copy) {
    journal("copy");
    const uint64_t size = copy->row_bytes;
    return enqueue(queue, {.name = "copy",
                           .memories = {copy->destination.memory, copy->source.memory},
                           .bytes = {locate(copy->destination, size), locate(copy->source, size)},
                           .size = size});
  };
  table.fill = [](pp_backend_queue* queue, pp_backend_memory* memory, uint64_t offset,
                  uint64_t size, uint8_t byte) {
    return enqueue(queue, {.name = "fill",
                           .memories = {memory},
                           .bytes = {locate({.memory = memory, .offset = offset}, size)},
                           .size = size,
                           .geometry = {.scalars = {.k = byte}}});
  };
  table.dispatch = dispatch;
}

void add_event_functions(pp_plugin& table) {
  table.event_create = [](pp_backend_device*, int32_t, pp_backend_event** event) {
    *event = new pp_backend_event;
    return pp_status{PP_OK};
  };
  table.event_destroy = [](pp_backend_event* event) { delete event; };
  table.event_record = [](pp_backend_queue* queue, pp_backend_event* event) {
    journal("record");
    const std::lock_guard lock(queue->mutex);
    *event = {queue, queue->queued};
    return pp_status{PP_OK};
  };
  table.event_wait = [](pp_backend_event* event) {
    const std::lock_guard lock(event->queue->mutex);
    return run_until(*event->queue, event->position);
  };
  table.event_seconds = [](pp_backend_event* start, pp_backend_event* end, double* seconds) {
    *seconds = static_cast<double>(end->position - start->position);  // one for each command
    return pp_status{PP_OK};
  };
}

void add_code_functions(pp_plugin& table) {
  table.compiler_identity = [](const char*, pp_bytes_sink sink, void* user) {
    const char* named = std::getenv("MOCK_COMPILER");
    const std::string_view identity = named != nullptr ? named : "mockcc 1";
    sink(user, identity.data(), identity.size());
    return pp_status{PP_OK};
  };
  table.compile = [](const pp_compile_request* request, pp_bytes_sink sink, void* user) {
    if (is_named_by("MOCK_NO_COMPILE")) {
      return core->fail(PP_ERROR_COMPILE, "1:1: expected a miracle");
    }
    const std::string binary = std::string("compiled ") + request->source;
    sink(user, binary.data(), binary.size());
    return pp_status{PP_OK};
  };
  table.module_load = [](pp_backend_device* device, const void* binary, size_t size,
                         pp_backend_module** module) {
    if (!std::string_view(static_cast<const char*>(binary), size).starts_with("compiled ")) {
      std::abort();  // as real code would, if it were damaged
    }
    *module = new pp_backend_module{device};
    return pp_status{PP_OK};
  };
  table.module_unload = [](pp_backend_module* module) {
    for (const pp_backend_function& function : module->functions) {
      abort_if_queued(module->device->queue,
                      [&](const Command& command) { return command.function == &function; });
    }
    delete module;
  };
  table.module_function = [](pp_backend_module* module, const char* entry,
                             pp_backend_function** found) {
    for (pp_backend_function& function : module->functions) {
      if (function.name == entry) {
        *found = &function;
        return pp_status{PP_OK};
      }
    }
    return core->fail(PP_ERROR_NOT_FOUND, "no such entry");
  };
}

pp_plugin make_table() {
  Dl_info self{};
  dladdr(&core, &self);
  std::string_view file = self.dli_fname;
  file.remove_prefix(file.rfind('/') + 1);
  file.substr(0, file.find('.')).copy(own_name.data(), own_name.size() - 1);

  static constexpr std::array<const char*, 3> kVariables{"MOCK_COMPILER", "MOCK_ABSENT", nullptr};
  pp_plugin table{.struct_size = is("short") ? offsetof(pp_plugin, queue_native) : sizeof(table),
                  .abi_major = is("future") ? PP_ABI_MAJOR + 1U : PP_ABI_MAJOR,
                  .abi_minor = PP_ABI_MINOR,
                  .name = own_name.data(),
                  .environment = kVariables.data(),
                  .enumerate = enumerate};
  table.device_open = [](uint32_t, pp_backend_device** device) {
    journal("open");
    if (is_named_by("MOCK_NO_OPEN")) {
      return core->fail(PP_ERROR_DEVICE, "the card is busy");
    }
    *device = new pp_backend_device;
    return pp_status{PP_OK};
  };
  table.device_close = [](pp_backend_device* device) {
    journal("close");
    delete device;
  };
  add_memory_functions(table);
  add_queue_functions(table);
  add_event_functions(table);
  add_code_functions(table);
  if (is("incomplete")) {
    table.fill = nullptr;
  }
  return table;
}

}  // namespace

const pp_plugin* pp_plugin_entry(const pp_services* services) {
  static const pp_plugin table = [&] {
    core = services;
    return make_table();
  }();
  journal("load");
  if (is("crashes")) {
    std::signal(SIGSEGV, SIG_DFL);  // past a sanitizer's handler
    std::raise(SIGSEGV);
  }
  return &table;
}

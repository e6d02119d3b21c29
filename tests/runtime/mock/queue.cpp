// The mock's memory, queues and events.
#include "mock.hpp"

struct pp_backend_event {
  pp_backend_queue* queue = nullptr;
  uint64_t position = 0;
};

namespace pp::test::mock {
namespace {

void execute(pp_backend_queue& queue, const Command& command) {
  uint8_t* out = command.bytes[0];
  const uint8_t* in = command.bytes[1];
  const MockScalars& scalars = command.geometry.scalars;
  if (command.name == "fault") {
    queue.faulted = true;
  } else if (command.name == "real") {
    command.function->entry(reinterpret_cast<void* const*>(command.bytes.data()),
                            command.scalars.data(), 0, static_cast<int64_t>(command.size));
  } else if (command.name == "copy") {
    std::memmove(out, in, command.size);
  } else if (command.name == "fill") {
    std::memset(out, static_cast<int>(scalars.k), command.size);
  } else if (command.name == "geometry") {
    std::memcpy(out, &command.geometry, sizeof(MockGeometry));
  } else {
    run_mock_kernel(command.name == "mix", out, in, scalars, command.size);
  }
}

pp_status run_until(pp_backend_queue& queue, uint64_t position) {
  for (; queue.done < position; ++queue.done) {
    if (!queue.faulted) {
      execute(queue, queue.ring[queue.done % queue.ring.size()]);
    }
  }
  return queue.faulted ? fail(PP_ERROR_DEVICE, "illegal address") : PP_OK;
}

pp_status enqueue(pp_backend_queue* queue, std::string_view function, const Command& command) {
  if (const pp_status status = inject(function, queue)) {
    return status;
  }
  const std::lock_guard lock(queue->mutex);
  if (queue->queued - queue->done == queue->ring.size()) {
    run_until(*queue, queue->done + 1);
  }
  queue->ring[queue->queued++ % queue->ring.size()] = command;
  return PP_OK;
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

pp_status dispatch(pp_backend_queue* queue, const pp_dispatch* given) {
  if (given->function->name == "bad") {
    return fail(PP_ERROR_INVALID_ARGUMENT, "too many registers");
  }
  Command command{.name = given->function->name, .function = given->function};
  command.size = given->groups[0] * given->group_size[0];
  std::memcpy(command.geometry.groups.data(), given->groups, sizeof(given->groups));
  command.geometry.scalars_size = given->scalars_size;
  std::memcpy(&command.geometry.scalars, given->scalars,
              std::min(given->scalars_size, sizeof(MockScalars)));
  if (command.function->entry != nullptr) {
    const auto* scalars = static_cast<const char*>(given->scalars);
    command.scalars.assign(scalars, scalars + given->scalars_size);
  }
  for (size_t i = 0; i < std::min(given->binding_count, command.bytes.size()); ++i) {
    if (const auto [memory, origin] = given->bindings[i]; memory != nullptr) {
      command.memories[i] = memory;
      command.bytes[i] = memory->bytes + origin;
    }
  }
  return enqueue(queue, "dispatch", command);
}

template <typename T>
pp_status hand_out(T* object, T** result) {
  *result = object;
  count_live(1);
  return PP_OK;
}

pp_backend_memory* make_poisoned(uint64_t size) {
  void* bytes = nullptr;
  if (posix_memalign(&bytes, 256, size) != 0) {
    std::abort();
  }
  return new pp_backend_memory{static_cast<uint8_t*>(std::memset(bytes, 0xa5, size)), size, true};
}

}  // namespace

void add_memory_functions(pp_plugin& table) {
  table.memory_allocate = [](pp_backend_device*, uint64_t size, pp_backend_memory** memory) {
    journal("allocate");
    if (is_named_by("MOCK_NO_MEMORY")) {
      return fail(PP_ERROR_OUT_OF_MEMORY, "the card is full");
    }
    if (const pp_status status = inject("memory_allocate")) {
      return status;
    }
    return hand_out(make_poisoned(size), memory);
  };
  table.memory_wrap = [](pp_backend_device*, void* host, uint64_t size, pp_backend_memory** made) {
    if (const pp_status status = inject("memory_wrap")) {
      return status;
    }
    return hand_out(new pp_backend_memory{static_cast<uint8_t*>(host), size, false}, made);
  };
  table.memory_free = [](pp_backend_device* device, pp_backend_memory* memory) {
    abort_if_queued(device->queue, [&](const Command& command) {
      return std::ranges::count(command.memories, memory) != 0;
    });
    std::free(memory->owned ? memory->bytes : nullptr);
    count_live(-1);
    delete memory;
  };
  table.memory_native = [](pp_backend_memory* memory) -> void* { return memory->bytes; };
  if (is("far")) {
    return;
  }
  table.memory_allocate_visible = [](pp_backend_device*, uint64_t size, pp_backend_memory** memory,
                                     void** host) {
    if (const pp_status status = inject("memory_allocate_visible")) {
      return status;
    }
    pp_backend_memory* made = make_poisoned(size);
    *host = made->bytes;
    return hand_out(made, memory);
  };
  table.pinned_allocate = [](pp_backend_device*, uint64_t size, void** host) {
    journal("pin");
    if (const pp_status status = inject("pinned_allocate")) {
      return status;
    }
    return hand_out(std::malloc(size), host);
  };
  table.pinned_free = [](pp_backend_device*, void* host) {
    count_live(-1);
    std::free(host);
  };
}

void add_queue_functions(pp_plugin& table) {
  table.queue_create = [](pp_backend_device* device, pp_backend_queue** queue) {
    if (const pp_status status = inject("queue_create")) {
      return status;
    }
    return hand_out(&device->queue, queue);
  };
  table.queue_destroy = [](pp_backend_queue* queue) {
    abort_if_queued(*queue, [](const Command&) { return true; });
    count_live(-1);
  };
  table.queue_finish = [](pp_backend_queue* queue) {
    journal("finish");
    if (const pp_status status = inject("queue_finish", queue)) {
      return status;
    }
    const std::lock_guard lock(queue->mutex);
    return run_until(*queue, queue->queued);
  };
  table.queue_native = [](pp_backend_queue* queue, pp_status (*body)(void*, void*), void* user) {
    if (const pp_status status = inject("queue_native", queue)) {
      return status;
    }
    const std::lock_guard lock(queue->mutex);
    run_until(*queue, queue->queued);
    return body(user, queue);
  };
  table.copy = [](pp_backend_queue* queue, const pp_copy* copy) {
    journal("copy");
    const uint64_t size = copy->row_bytes;
    return enqueue(queue, "copy",
                   {.name = "copy",
                    .memories = {copy->destination.memory, copy->source.memory},
                    .bytes = {locate(copy->destination, size), locate(copy->source, size)},
                    .size = size});
  };
  table.fill = [](pp_backend_queue* queue, pp_backend_memory* memory, uint64_t offset,
                  uint64_t size, uint8_t byte) {
    return enqueue(queue, "fill",
                   {.name = "fill",
                    .memories = {memory},
                    .bytes = {locate({.memory = memory, .offset = offset}, size)},
                    .size = size,
                    .geometry = {.scalars = {.k = byte}}});
  };
  table.dispatch = dispatch;
}

void add_event_functions(pp_plugin& table) {
  table.event_create = [](pp_backend_device*, int32_t, pp_backend_event** event) {
    if (const pp_status status = inject("event_create")) {
      return status;
    }
    return hand_out(new pp_backend_event, event);
  };
  table.event_destroy = [](pp_backend_event* event) {
    count_live(-1);
    delete event;
  };
  table.event_record = [](pp_backend_queue* queue, pp_backend_event* event) {
    journal("record");
    if (const pp_status status = inject("event_record", queue)) {
      return status;
    }
    const std::lock_guard lock(queue->mutex);
    *event = {queue, queue->queued};
    return pp_status{PP_OK};
  };
  table.event_wait = [](pp_backend_event* event) {
    if (const pp_status status = inject("event_wait", event->queue)) {
      return status;
    }
    const std::lock_guard lock(event->queue->mutex);
    return run_until(*event->queue, event->position);
  };
  table.queue_wait = [](pp_backend_queue*, pp_backend_event* event) {
    const std::lock_guard lock(event->queue->mutex);
    return run_until(*event->queue, event->position);
  };
  table.event_seconds = [](pp_backend_event* start, pp_backend_event* end, double* seconds) {
    if (const pp_status status = inject("event_seconds", end->queue)) {
      return status;
    }
    *seconds = static_cast<double>(end->position - start->position);  // one for each command
    return pp_status{PP_OK};
  };
}

}  // namespace pp::test::mock

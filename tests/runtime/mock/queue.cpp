// The mock's queues and events.
#include <utility>

#include "mock.hpp"

struct pp_backend_event {
  pp_backend_queue* queue = nullptr;
  uint64_t position = 0;
  double seconds = 0;
  pp::test::QueuePositions after{};
  int queries = 0;
};

namespace pp::test::mock {
namespace {

Command& at(pp_backend_queue& queue, uint64_t position) {
  return queue.ring[position % queue.ring.size()];
}

void join(QueuePositions& positions, const QueuePositions& others) {
  for (size_t i = 0; i < positions.size(); ++i) {
    positions[i] = std::max(positions[i], others[i]);
  }
}

void execute(pp_backend_device& device, const Command& command) {
  uint8_t* out = command.bytes[0];
  const uint8_t* in = command.bytes[1];
  const MockScalars& scalars = command.geometry.scalars;
  if (command.kind == "mix" || command.kind == "set") {
    run_mock_kernel(command.kind == "mix", out, in, scalars, command.size);
  } else if (command.kind == "real") {
    command.function->entry(reinterpret_cast<void* const*>(command.bytes.data()),
                            command.scalars.data(), 0, static_cast<int64_t>(command.size));
  } else if (command.kind == "copy" || command.kind == "upload" || command.kind == "download") {
    std::memmove(out, in, command.size);
  } else if (command.kind == "fill") {
    std::memset(out, static_cast<int>(scalars.k), command.size);
  } else if (command.kind == "geometry") {
    std::memcpy(out, &command.geometry, sizeof(MockGeometry));
  } else if (command.kind == "fault") {
    device.faulted = true;
  }
}

// Runs the queue's next command, or else one that this waits for.
void step(pp_backend_queue& queue) {
  const Command& command = at(queue, queue.done);
  if (command.awaited != nullptr && command.awaited->done < command.size) {
    step(*command.awaited);
    return;
  }
  if (!queue.device->faulted) {
    execute(*queue.device, command);
  }
  ++queue.done;
}

// Under a seed, any queue may make progress at any time. It does `chance` times in 8, repeatedly.
void drift(pp_backend_device& device, uint64_t chance) {
  const uint64_t seed = control() != nullptr ? control()->seed : 0;
  while (seed != 0) {
    uint64_t draw = (seed + ++device.draws) * 0x9e3779b97f4a7c15;
    draw = ((draw ^ (draw >> 32)) * 0xd6e8feb86659fd93) >> 32;
    if (draw % 8 >= chance) {
      return;
    }
    if (auto& queue = *device.queues[draw / 8 % device.queues.size()]; queue.done < queue.queued) {
      step(queue);
    }
  }
}

pp_status run_until(pp_backend_queue& queue, uint64_t position) {
  while (queue.done < position) {
    drift(*queue.device, 5);
    if (queue.done < position) {
      step(queue);
    }
  }
  return queue.device->faulted ? fail(PP_ERROR_DEVICE, "illegal address") : PP_OK;
}

void push(pp_backend_queue& queue, const Command& command) {
  while (queue.queued - queue.done == queue.ring.size()) {
    step(queue);
  }
  for (pp_backend_memory*& memory : (at(queue, queue.queued++) = command).memories) {
    memory = memory != nullptr && memory->imported ? nullptr : memory;
  }
  join(queue.after, queue.device->awaited);
  queue.after[queue.index] = queue.queued;
  drift(*queue.device, 1);
}

MockWork work_of(const Command& command) {
  MockWork work{own_name(),
                command.kind,
                "",
                command.size,
                command.group_size,
                command.geometry.scalars,
                command.graph != nullptr};
  uint64_t bytes = command.size;
  if (command.function != nullptr) {
    work.entry = command.function->name;
    work.source = command.function->module->source;
    bytes = 0;
    for (const pp_backend_memory* memory : command.memories) {
      bytes += memory == nullptr ? 0 : command.kind == "real" ? memory->size : command.size;
    }
  }
  static const Rates rates = stated_rates();
  const bool crosses = command.kind == "upload" || command.kind == "download";
  const int64_t rate = crosses ? rates.link_bytes_per_second : rates.bytes_per_second;
  work.seconds = 1e-9 * static_cast<double>(rates.launch_ns) / (work.in_graph ? 4 : 1) +
                 static_cast<double>(bytes) / static_cast<double>(rate);
  return work;
}

pp_status submit(pp_backend_queue* queue, std::string_view function, const Command& command) {
  if (const pp_status status = inject(function, queue)) {
    return status;
  }
  enqueue(*queue, command);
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

pp_status create_queue(pp_backend_device* device, pp_backend_queue** queue) {
  if (const pp_status status = inject("queue_create")) {
    return status;
  }
  const std::lock_guard lock(device->mutex);
  pp_backend_queue* made = add_queue(*device);
  return made != nullptr ? hand_out(made, queue) : fail(PP_ERROR_OUT_OF_MEMORY, "too many queues");
}

// Whether queued work passes the test. If so it runs now, while what it uses is still there.
bool flush_if_any(pp_backend_queue& queue, const Uses& uses) {
  const std::lock_guard lock(queue.device->mutex);
  for (uint64_t i = queue.done; i < queue.queued; ++i) {
    if (uses(at(queue, i))) {
      run_until(queue, queue.queued);
      return true;
    }
  }
  return false;
}

pp_status await(pp_backend_event& event) {
  join(event.queue->device->awaited, event.after);
  return run_until(*event.queue, event.position);
}

pp_status query(pp_backend_event* event, int32_t* reached) {
  if (const pp_status status = inject("event_query", event->queue)) {
    return status;
  }
  pp_backend_device& device = *event->queue->device;
  const std::lock_guard lock(device.mutex);
  drift(device, 4);
  const int early = control() != nullptr ? control()->early_queries : 1;
  *reached = event->queue->done >= event->position || event->queries++ >= early ? 1 : 0;
  return *reached != 0 ? await(*event) : PP_OK;
}

}  // namespace

pp_status make_command(const pp_dispatch& dispatch, Command& command) {
  if (dispatch.function->kind == "bad") {
    return fail(PP_ERROR_INVALID_ARGUMENT, "too many registers");
  }
  command.kind = dispatch.function->kind;
  command.function = dispatch.function;
  command.size = dispatch.groups[0] * dispatch.group_size[0];
  command.group_size = dispatch.group_size[0];
  std::memcpy(command.geometry.groups.data(), dispatch.groups, sizeof(dispatch.groups));
  command.geometry.scalars_size = dispatch.scalars_size;
  std::copy_n(static_cast<const char*>(dispatch.scalars), dispatch.scalars_size,
              command.scalars.data());
  std::memcpy(&command.geometry.scalars, command.scalars.data(), sizeof(MockScalars));
  for (size_t i = 0; i < std::min(dispatch.binding_count, kMaxBindings); ++i) {
    if (const auto [memory, origin] = dispatch.bindings[i]; memory != nullptr) {
      command.memories[i] = memory;
      command.bytes[i] = memory->bytes + origin;
    }
  }
  return PP_OK;
}

pp_backend_queue* add_queue(pp_backend_device& device) {
  for (const auto& queue : device.queues) {
    if (std::exchange(queue->destroyed, false)) {
      return queue.get();
    }
  }
  const size_t count = device.queues.size();
  return count < device.awaited.size()
             ? device.queues.emplace_back(new pp_backend_queue{&device, count}).get()
             : nullptr;
}

pp_status finish_queue(pp_backend_queue& queue) {
  const std::lock_guard lock(queue.device->mutex);
  join(queue.device->awaited, queue.after);
  return run_until(queue, queue.queued);
}

pp_status follow(pp_backend_queue& queue, pp_backend_queue& other) {
  const std::lock_guard lock(queue.device->mutex);
  join(queue.after, other.after);
  push(queue, {.kind = "wait", .size = other.queued, .awaited = &other});
  return PP_OK;
}

void enqueue(pp_backend_queue& queue, const Command& command) {
  MockControl* given = control();
  MockWork work = work_of(command);
  if (given != nullptr && given->clock) {
    work.seconds = given->clock(work);
  }
  {
    const std::lock_guard lock(queue.device->mutex);
    push(queue, command);
    queue.seconds += work.seconds;
    work.device = queue.device;
    work.queue = queue.index;
    work.after = queue.after;
  }
  if (given != nullptr && given->keeps_work) {
    const std::lock_guard lock(given->mutex);
    given->work.push_back(work);
  }
}

void retire(pp_backend_device& device, const char* complaint, const Uses& uses) {
  std::unique_lock lock(device.mutex);
  mark_stale_graphs(device, uses);
  for (size_t i = 0; i < device.queues.size(); ++i) {
    pp_backend_queue& queue = *device.queues[i];
    lock.unlock();
    if (flush_if_any(queue, uses)) {
      misuse(complaint);
    }
    lock.lock();
  }
}

void add_queue_functions(pp_plugin& table) {
  table.queue_create = create_queue;
  table.queue_destroy = [](pp_backend_queue* queue) {
    if (flush_if_any(*queue, [](const Command& command) { return command.kind != "wait"; })) {
      misuse("a queue was destroyed with work in it");
    }
    const std::lock_guard lock(queue->device->mutex);
    queue->destroyed = true;
    count_live(-1);
  };
  table.queue_finish = [](pp_backend_queue* queue) {
    journal("finish");
    const pp_status status = inject("queue_finish", queue);
    return status != PP_OK ? status : finish_queue(*queue);
  };
  table.queue_native = [](pp_backend_queue* queue, pp_status (*body)(void*, void*), void* user) {
    if (const pp_status status = submit(queue, "queue_native", {.kind = "native"})) {
      return status;
    }
    const std::lock_guard lock(queue->device->mutex);
    run_until(*queue, queue->queued);
    return body(user, queue);
  };
  table.copy = [](pp_backend_queue* queue, const pp_copy* copy) {
    journal("copy");
    const uint64_t size = copy->row_bytes;
    const char* inward = copy->source.memory == nullptr ? "upload" : "copy";
    return submit(queue, "copy",
                  {.kind = copy->destination.memory == nullptr ? "download" : inward,
                   .memories = {copy->destination.memory, copy->source.memory},
                   .bytes = {locate(copy->destination, size), locate(copy->source, size)},
                   .size = size});
  };
  table.fill = [](pp_backend_queue* queue, pp_backend_memory* memory, uint64_t offset,
                  uint64_t size, uint8_t byte) {
    return submit(queue, "fill",
                  {.kind = "fill",
                   .memories = {memory},
                   .bytes = {locate({.memory = memory, .offset = offset}, size)},
                   .size = size,
                   .geometry = {.scalars = {.k = byte}}});
  };
  table.dispatch = [](pp_backend_queue* queue, const pp_dispatch* dispatch) {
    Command command;
    const pp_status status = make_command(*dispatch, command);
    return status != PP_OK ? status : submit(queue, "dispatch", command);
  };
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
    const std::lock_guard lock(queue->device->mutex);
    if (event->queue != queue) {  // which a waiting thread reads before it takes the lock
      event->queue = queue;
    }
    event->position = queue->queued;
    event->seconds = queue->seconds;
    event->after = queue->after;
    event->queries = 0;
    return pp_status{PP_OK};
  };
  table.event_wait = [](pp_backend_event* event) {
    if (const pp_status status = inject("event_wait", event->queue)) {
      return status;
    }
    const std::lock_guard lock(event->queue->device->mutex);
    return await(*event);
  };
  table.queue_wait = [](pp_backend_queue* queue, pp_backend_event* event) {
    journal("queue wait");
    if (const pp_status status = inject("queue_wait", queue)) {
      return status;
    }
    const std::lock_guard lock(queue->device->mutex);
    join(queue->after, event->after);
    push(*queue, {.kind = "wait", .size = event->position, .awaited = event->queue});
    return pp_status{PP_OK};
  };
  table.event_seconds = [](pp_backend_event* start, pp_backend_event* end, double* seconds) {
    if (const pp_status status = inject("event_seconds", end->queue)) {
      return status;
    }
    std::unique_lock lock(end->queue->device->mutex);
    *seconds = end->seconds - start->seconds;
    if (start->queue != end->queue || end->queue->done < end->position) {
      lock.unlock();
      misuse("event_seconds needs two events of one queue that have been reached");
    }
    return pp_status{PP_OK};
  };
  table.event_query = is("far") ? nullptr : query;
}

}  // namespace pp::test::mock

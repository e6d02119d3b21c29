// The tables of plugin_interop.h, plugin_graph.h and plugin_peer.h over the classes of backend.hpp.
#include "table.hpp"

struct pp_backend_graph {
  std::unique_ptr<pp::sdk::Graph> graph;
  size_t count;
};

namespace pp::sdk {
namespace {

constexpr pp_plugin_interop kInterop = {
    .struct_size = sizeof(pp_plugin_interop),
    .memory_locate =
        [](pp_backend_device* device, void* native, uint64_t offset, uint64_t size,
           pp_foreign_place* place) {
          return guarded([&] { *place = device->device->locate(native, offset, size); });
        },
    .memory_import =
        [](pp_backend_device* device, const pp_foreign_place* place, uint64_t size,
           pp_binding* binding) {
          return guarded([&] {
            Imported made = device->device->import(*place, size);
            *binding = {reinterpret_cast<pp_backend_memory*>(made.memory.release()), made.origin};
          });
        },
    .queue_wait_stream =
        [](pp_backend_queue* queue, void* stream) {
          return guarded([&] { object(queue).wait_stream(stream); });
        },
    .queue_signal_stream =
        [](pp_backend_queue* queue, void* stream) {
          return guarded([&] { object(queue).signal_stream(stream); });
        },
    .queue_stream =
        [](pp_backend_queue* queue, void** stream) {
          return guarded([&] { *stream = object(queue).stream(); });
        },
    .device_context = [](pp_backend_device* device) { return device->device->driver_context(); },
};

pp_status graph_create(pp_backend_device* device, const pp_dispatch* const* given, size_t count,
                       pp_backend_graph** graph) {
  return guarded([&] {
    if (count == 0) {
      throw Error(PP_ERROR_INVALID_ARGUMENT, "a graph needs at least one dispatch");
    }
    std::vector<pp_dispatch> dispatches;
    dispatches.reserve(count);
    for (const pp_dispatch* dispatch : std::span(given, count)) {
      dispatches.push_back(checked(dispatch));
    }
    *graph = new pp_backend_graph{device->device->create_graph(dispatches), count};
  });
}

pp_status graph_update(pp_backend_graph* graph, size_t index, const pp_dispatch* dispatch) {
  return guarded([&] {
    if (index >= graph->count) {
      throw Error(PP_ERROR_INVALID_ARGUMENT, "the graph has no dispatch " + std::to_string(index));
    }
    graph->graph->update(index, checked(dispatch));
  });
}

constexpr pp_plugin_graph kGraph = {
    .struct_size = sizeof(pp_plugin_graph),
    .graph_create = graph_create,
    .graph_update = graph_update,
    .graph_launch =
        [](pp_backend_queue* queue, pp_backend_graph* graph) {
          return guarded([&] { graph->graph->launch(object(queue)); });
        },
    .graph_destroy = [](pp_backend_graph* graph) { delete graph; },
};

constexpr pp_plugin_peer kPeer = {
    .struct_size = sizeof(pp_plugin_peer),
    .connect =
        [](pp_backend_device* device, pp_backend_device* peer) {
          return guarded([&] { device->device->connect(*peer->device); });
        },
};

[[noreturn]] void refuse_sharing() {
  throw Error(PP_ERROR_UNSUPPORTED, "this plugin cannot share memory or streams");
}

}  // namespace

const void* find_extension(const Backend& backend, std::string_view name) {
  if (name == PP_EXTENSION_INTEROP && backend.interop) {
    return &kInterop;
  }
  if (name == PP_EXTENSION_PEER && backend.peers) {
    return &kPeer;
  }
  return name == PP_EXTENSION_GRAPH && backend.graphs ? &kGraph : nullptr;
}

void Queue::wait_stream(void*) {
  refuse_sharing();
}

void Queue::signal_stream(void*) {
  refuse_sharing();
}

void* Queue::stream() {
  refuse_sharing();
}

pp_foreign_place Device::locate(void*, uint64_t, uint64_t) {
  refuse_sharing();
}

Imported Device::import(const pp_foreign_place&, uint64_t) {
  refuse_sharing();
}

std::unique_ptr<Graph> Device::create_graph(std::span<const pp_dispatch>) {
  throw Error(PP_ERROR_UNSUPPORTED, "this plugin has no graphs");
}

}  // namespace pp::sdk

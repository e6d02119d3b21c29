// The mock's graphs. A launch enqueues a copy of each dispatch.
#include <perfport/plugin_graph.h>

#include "mock.hpp"

struct pp_backend_graph {
  struct Node {
    pp::test::mock::Command command;
    bool stale = false;  // it names memory or a module that is gone
  };

  pp_backend_device* device;
  std::vector<Node> nodes;  // guarded by the device's mutex
  bool broken = false;
};

namespace pp::test::mock {
namespace {

pp_status create_graph(pp_backend_device* device, const pp_dispatch* const* dispatches,
                       size_t count, pp_backend_graph** made) {
  journal("graph create");
  if (const pp_status status = inject("graph_create")) {
    return status;
  }
  auto graph = std::make_unique<pp_backend_graph>(device);
  for (size_t i = 0; i < count; ++i) {
    Command& command = graph->nodes.emplace_back().command;
    command.graph = graph.get();
    if (const pp_status status = make_command(*dispatches[i], command)) {
      return status;
    }
  }
  const std::lock_guard lock(device->mutex);
  device->graphs.push_back(graph.get());
  return hand_out(graph.release(), made);
}

pp_status update_graph(pp_backend_graph* graph, size_t index, const pp_dispatch* dispatch) {
  journal("graph update");
  if (graph->broken || graph->nodes.at(index).command.function != dispatch->function) {
    misuse("a graph was updated after a failure, or with another function");
  }
  if (const pp_status status = inject("graph_update")) {
    graph->broken = true;
    return status;
  }
  const std::lock_guard lock(graph->device->mutex);
  graph->nodes[index] = {{.graph = graph}};
  return make_command(*dispatch, graph->nodes[index].command);
}

bool is_usable(const pp_backend_graph& graph) {
  const std::lock_guard lock(graph.device->mutex);
  return !graph.broken && std::ranges::none_of(graph.nodes, &pp_backend_graph::Node::stale);
}

pp_status launch_graph(pp_backend_queue* queue, pp_backend_graph* graph) {
  journal("graph launch");
  if (!is_usable(*graph)) {
    misuse("a graph was launched after a failed update, or after what it names was destroyed");
    return PP_OK;
  }
  if (const pp_status status = inject("graph_launch", queue)) {
    return status;
  }
  for (const pp_backend_graph::Node& node : graph->nodes) {
    enqueue(*queue, node.command);
  }
  return PP_OK;
}

void destroy_graph(pp_backend_graph* graph) {
  retire(*graph->device, "a graph was destroyed under its queued launch",
         [&](const Command& command) { return command.graph == graph; });
  const std::lock_guard lock(graph->device->mutex);
  std::erase(graph->device->graphs, graph);
  count_live(-1);
  delete graph;
}

}  // namespace

void mark_stale_graphs(pp_backend_device& device, const Uses& uses) {
  for (pp_backend_graph* graph : device.graphs) {
    for (pp_backend_graph::Node& node : graph->nodes) {
      node.stale = node.stale || uses(node.command);
    }
  }
}

const void* graph_functions() {
  static constexpr pp_plugin_graph kTable{sizeof kTable, create_graph, update_graph, launch_graph,
                                          destroy_graph};
  return &kTable;
}

}  // namespace pp::test::mock

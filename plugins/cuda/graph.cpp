// A straight line of kernel nodes: the shape that the driver launches in constant time.
#include "graph.hpp"

#include "module.hpp"

namespace pp::cuda {
namespace {

// All that the driver is told of a dispatch, to compare with another.
void summarise(const pp_dispatch& dispatch, std::string& bytes) {
  const auto append = [&](const auto& value) {
    bytes.append(reinterpret_cast<const char*>(&value), sizeof value);
  };
  bytes.clear();
  append(dispatch.groups);
  append(dispatch.group_size);
  for (const pp_binding& binding : std::span(dispatch.bindings, dispatch.binding_count)) {
    append(reinterpret_cast<uintptr_t>(sdk::address_of(binding)));
  }
  bytes.append(static_cast<const char*>(dispatch.scalars), dispatch.scalars_size);
}

class Graph final : public sdk::Graph {
 public:
  explicit Graph(const Context& context) : context_(context), api_(context.api()) {
    const Context::Scope scope(context_);
    api_.check(api_.graph_create(&graph_, 0), "creating a graph");
  }

  ~Graph() override {
    const Context::Scope scope(context_);
    if (instance_ != nullptr) {
      api_.instance_destroy(instance_);
    }
    api_.graph_destroy(graph_);
  }

  void record(std::span<const pp_dispatch> dispatches) {
    const Context::Scope scope(context_);
    nodes_.resize(dispatches.size());
    for (size_t i = 0; i < nodes_.size(); ++i) {
      Node& node = nodes_[i];
      const CUDA_KERNEL_NODE_PARAMS kernel = kernel_of(dispatches[i]);
      const CUgraphNode* previous = i != 0 ? &nodes_[i - 1].handle : nullptr;
      check(api_.graph_add_kernel(&node.handle, graph_, previous, i != 0 ? 1 : 0, &kernel),
            dispatches[i]);
      node.function = dispatches[i].function;
      summarise(dispatches[i], node.summary);
    }
    api_.check(api_.graph_instantiate(&instance_, graph_, 0), "preparing a graph");
  }

  void update(size_t index, const pp_dispatch& dispatch) override {
    Node& node = nodes_[index];
    if (dispatch.function != node.function) {
      throw sdk::Error(PP_ERROR_INVALID_ARGUMENT, "a graph's dispatch cannot change its function");
    }
    // Comparing is much cheaper than the driver's update.
    summarise(dispatch, summary_);
    if (summary_ == node.summary) {
      return;
    }
    const CUDA_KERNEL_NODE_PARAMS kernel = kernel_of(dispatch);
    const Context::Scope scope(context_);
    check(api_.instance_update(instance_, node.handle, &kernel), dispatch);
    node.summary = summary_;
  }

  void launch(sdk::Queue& queue) override {
    const Context::Scope scope(context_);
    api_.check(api_.instance_launch(instance_, static_cast<CUstream>(queue.stream())),
               "launching a graph");
  }

 private:
  struct Node {
    CUgraphNode handle = nullptr;
    const pp_backend_function* function = nullptr;  // only compared
    std::string summary;
  };

  CUDA_KERNEL_NODE_PARAMS kernel_of(const pp_dispatch& dispatch) {
    const auto& function = sdk::object_of<Function>(dispatch.function);
    function.check(dispatch);
    return {.func = function.handle(),
            .gridDimX = static_cast<unsigned>(dispatch.groups[0]),
            .gridDimY = static_cast<unsigned>(dispatch.groups[1]),
            .gridDimZ = static_cast<unsigned>(dispatch.groups[2]),
            .blockDimX = dispatch.group_size[0],
            .blockDimY = dispatch.group_size[1],
            .blockDimZ = dispatch.group_size[2],
            .sharedMemBytes = function.dynamic_shared_bytes(),
            .kernelParams = arguments_.bind(dispatch)};
  }

  void check(CUresult result, const pp_dispatch& dispatch) const {
    if (result != CUDA_SUCCESS) {
      api_.fail(result,
                "putting '" + sdk::object_of<Function>(dispatch.function).name() + "' in a graph");
    }
  }

  const Context& context_;
  const Driver& api_;
  CUgraph graph_ = nullptr;  // kept, since updates name its nodes
  CUgraphExec instance_ = nullptr;
  std::vector<Node> nodes_;
  Arguments arguments_;
  std::string summary_;  // kept, so that a warm update allocates nothing
};

}  // namespace

std::unique_ptr<sdk::Graph> create_graph(const Context& context,
                                         std::span<const pp_dispatch> dispatches) {
  auto graph = std::make_unique<Graph>(context);
  graph->record(dispatches);
  return graph;
}

}  // namespace pp::cuda

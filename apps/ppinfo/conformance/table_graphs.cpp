// A plugin's graphs: plugin_graph.h.
#include <perfport/plugin_graph.h>

#include <deque>

#include "ppinfo/conformance/table.hpp"

namespace pp::conformance {
namespace {

constexpr int64_t kCount = 301;

// Over the first `n` elements, array `to` gains `a` times the other.
struct Step {
  int to;
  int64_t n;
  uint32_t a;
};

// Two arrays, on the device and as they should be.
class Graphs : public Table {
 public:
  explicit Graphs(const Subject& subject) : Table(subject) {
    if (plugin_->extension != nullptr) {
      graphs_ = static_cast<const pp_plugin_graph*>(plugin_->extension(PP_EXTENSION_GRAPH));
    }
    skip_if(graphs_ == nullptr, "graphs are optional");
    add_ = function("axpy");
  }

 protected:
  std::shared_ptr<pp_backend_graph> record(const std::vector<Step>& steps) {
    std::deque<Dispatch> dispatches;
    std::vector<const pp_dispatch*> list;
    for (const Step& step : steps) {
      list.push_back(
          dispatches.emplace_back(add_, bindings(step), Scalars{step.n, step.a}, lanes_).get());
    }
    pp_backend_graph* graph = nullptr;
    check(graphs_->graph_create(device_, list.data(), list.size(), &graph));
    return {graph, graphs_->graph_destroy};
  }

  void update(pp_backend_graph* graph, size_t index, Step step) {
    const Dispatch dispatch(add_, bindings(step), {step.n, step.a}, lanes_);
    check(graphs_->graph_update(graph, index, dispatch.get()));
  }

  std::vector<pp_binding> bindings(Step step) {
    return {{memory_[step.to]}, {memory_[1 - step.to]}};
  }

  void expect(const std::vector<Step>& steps) {
    for (const auto& [to, n, a] : steps) {
      for (int64_t i = 0; i < n; ++i) {
        expected_[to][i] += a * expected_[1 - to][i];
      }
    }
  }

  void compare() {
    require_equal(download<uint32_t>(memory_[0], kCount), expected_[0], "the first array");
    require_equal(download<uint32_t>(memory_[1], kCount), expected_[1], "the second array");
  }

  const pp_plugin_graph* graphs_ = nullptr;
  pp_backend_function* add_ = nullptr;
  uint32_t lanes_ = group_size_for(description_.dialect);
  Words expected_[2] = {random_words(kCount), random_words(kCount)};
  pp_backend_memory* memory_[2] = {upload(expected_[0]), upload(expected_[1])};
};

PP_CHECK(Graphs, "table/graph-order",
         "A graph runs nothing until it is launched. Then it runs its dispatches one after "
         "another, in order with the other work of whichever queue launches it.",
         "Make each node depend on the one before, and copy the scalars when it is recorded.") {
  pp_backend_queue* other = create_queue();
  for (const int count : {1, 2, 100}) {
    std::vector<Step> steps(count);
    for (int i = 0; i < count; ++i) {
      steps[i] = {i % 2, kCount - i, 3U + i};
    }
    const auto graph = record(steps);
    compare();
    for (pp_backend_queue* queue : {queue_, other}) {
      for (int round = 0; round < 3; ++round) {
        dispatch(queue, add_, bindings({1}), {kCount, 7});
        check(graphs_->graph_launch(queue, graph.get()));
        expect({{1, kCount, 7}});
        expect(steps);
      }
      check(plugin_->queue_finish(queue));
    }
    compare();
  }
}

PP_CHECK(Graphs, "table/graph-update",
         "`graph_update` replaces one dispatch's bindings, scalars and groups, for later launches "
         "only.",
         "If the driver updates in place, wait for the graph's earlier launches first.") {
  std::vector<Step> steps = {{0, 1, 3}, {1, kCount, 5}, {0, 70, 7}};
  const auto graph = record(steps);
  for (const uint32_t random : random_words(200)) {
    const size_t index = random % steps.size();
    Step& step = steps[index];
    // One thing at a time, and sometimes nothing.
    const uint32_t change = random >> 30;
    step.to = change == 0 ? 1 - step.to : step.to;
    step.n = change == 1 ? 1 + random % kCount : step.n;
    step.a = change == 2 ? random : step.a;
    update(graph.get(), index, step);
    check(graphs_->graph_launch(queue_, graph.get()));
    expect(steps);
  }
  compare();
}

PP_CHECK(Graphs, "table/graph-outlives",
         "A graph can be updated after its memory is freed, and destroyed after its module is "
         "unloaded.",
         "Keep the driver's handles in a graph, not pointers to memory or function objects.") {
  const std::string binary = plugin_.compile(description_.target, source());
  pp_backend_module* module = nullptr;
  check(plugin_->module_load(device_, binary.data(), binary.size(), &module));
  check(plugin_->module_function(module, "axpy", &add_));
  pp_backend_memory* const lasting = memory_[0];
  check(plugin_->memory_allocate(device_, 4 * kCount, &memory_[0]));
  const std::vector<Step> steps = {{0, kCount, 3}, {1, kCount, 5}};
  const auto graph = record(steps);
  plugin_->memory_free(device_, memory_[0]);
  memory_[0] = lasting;
  update(graph.get(), 0, steps[0]);
  update(graph.get(), 1, steps[1]);
  check(graphs_->graph_launch(queue_, graph.get()));
  expect(steps);
  compare();
  plugin_->module_unload(module);
}

}  // namespace
}  // namespace pp::conformance

#include "replay/graphs.hpp"

#include <algorithm>

#include "support/log.hpp"

namespace pp::runtime {
namespace {

// On an H100 a longer graph is hardly faster for each dispatch, and a shorter one gains little.
constexpr size_t kDispatchesInGraph = 32;
constexpr size_t kFewestDispatches = 4;
constexpr size_t kMostDispatches = 1024;  // of one round

// Making a graph takes less time than this many launches of it save.
constexpr double kLaunchesToRepay = 2;

// With the same functions: loops that take turns on different arrays each keep their own.
constexpr size_t kMostTwins = 3;
constexpr size_t kMostGraphs = 64;

pp_plugin_graph read_table(const Device& device) {
  const auto extension = device.plugin().extension;
  const auto* table = static_cast<const pp_plugin_graph*>(
      extension != nullptr ? extension(PP_EXTENSION_GRAPH) : nullptr);
  return table != nullptr && table->struct_size >= sizeof *table ? *table : pp_plugin_graph{};
}

}  // namespace

bool Graphs::are_offered(const Device& device) {
  const pp_plugin_graph table = read_table(device);
  return table.graph_create != nullptr && table.graph_update != nullptr &&
         table.graph_launch != nullptr && table.graph_destroy != nullptr;
}

uint64_t Graphs::rounds_in_graph(size_t dispatches_in_round) {
  return std::max<size_t>(kDispatchesInGraph / std::max<size_t>(dispatches_in_round, 1), 1);
}

Graphs& Graphs::of(Device& device, const Device::Batch& /*batch*/) {
  std::shared_ptr<Graphs>& graphs = device.graphs();
  if (!graphs) {
    graphs = std::make_shared<Graphs>(device);
  }
  return *graphs;
}

Graphs::Graphs(Device& device) : device_(device), plugin_(read_table(device)) {}

Graphs::~Graphs() {
  for (const Graph& graph : graphs_) {
    plugin_.graph_destroy(graph.handle);
  }
}

void Graphs::play(const Device::Batch& batch, const Rounds& rounds, uint64_t& played) {
  tape_.clear();
  rounds.record(tape_, 0);
  const size_t in_round = tape_.size();
  if (in_round == 0 || in_round > kMostDispatches) {
    return;
  }
  const uint64_t full_length = rounds_in_graph(in_round);
  while ((rounds.count - played) * in_round >= kFewestDispatches) {
    const uint64_t left = rounds.count - played;
    const uint64_t length = std::min(left, full_length);
    tape_.clear();
    for (uint64_t round = 0; round < length; ++round) {
      rounds.record(tape_, played + round);
    }
    const uint64_t launches = rounds.are_alike ? left / length : 1;
    const double to_come = rounds.expected - static_cast<double>(played);
    Graph* graph =
        obtain(rounds, launches, length == full_length ? to_come / static_cast<double>(length) : 1);
    if (graph == nullptr) {
      return;
    }
    graph->launches.add(batch.serial());
    for (uint64_t launch = 0; launch < launches; ++launch) {
      device_.check_queue(plugin_.graph_launch(batch.queue(), graph->handle), "launching a graph");
      played += length;
    }
  }
}

Graphs::Graph* Graphs::obtain(const Rounds& rounds, uint64_t launches, double expected_launches) {
  const auto is_twin = [&](const Graph& graph) {
    return graph.tape.has_functions_of(tape_) && !graph.is_dead();
  };
  size_t twins = 0;
  for (Graph& graph : graphs_) {
    if (is_twin(graph)) {
      if (is_current(graph)) {
        return touch(graph);
      }
      ++twins;
    }
  }
  Wish& wish = wish_for(tape_.fingerprint());
  const bool repays = wish.launches + expected_launches >= kLaunchesToRepay;
  wish.launches += static_cast<double>(launches);
  // Scalars that change would never let a further twin rest.
  const size_t most_twins = rounds.are_alike ? kMostTwins : 1;
  if (repays && twins < most_twins && !wish.is_refused && make_room()) {
    Graph* graph = create(rounds);
    wish = {.fingerprint = wish.fingerprint, .is_refused = graph == nullptr};
    return graph;
  }
  const auto oldest = std::ranges::find_if(graphs_, is_twin);
  return oldest != graphs_.end() && update(*oldest, rounds) ? touch(*oldest) : nullptr;
}

Graphs::Graph* Graphs::create(const Rounds& rounds) {
  std::vector<pp_dispatch> dispatches(tape_.size());
  std::vector<const pp_dispatch*> pointers(tape_.size());
  for (size_t i = 0; i < tape_.size(); ++i) {
    dispatches[i] = tape_.at(i);
    pointers[i] = &dispatches[i];
  }
  Graph graph;
  adopt(graph, rounds);
  graphs_.reserve(kMostGraphs);
  if (plugin_.graph_create(device_.handle(), pointers.data(), pointers.size(), &graph.handle) !=
      PP_OK) {
    log(PP_LOG_INFO, device_.id(), ": making a graph failed: ", last_error());
    return nullptr;
  }
  return &graphs_.emplace_back(std::move(graph));
}

bool Graphs::update(Graph& graph, const Rounds& rounds) {
  // An equal handle may stand for other memory, once any has been freed.
  const bool are_handles_sound = graph.frees == device_.frees();
  graph.is_broken = true;
  for (size_t i = 0; i < tape_.size(); ++i) {
    if (are_handles_sound && tape_.matches(graph.tape, i)) {
      continue;
    }
    const pp_dispatch dispatch = tape_.at(i);
    if (plugin_.graph_update(graph.handle, i, &dispatch) != PP_OK) {
      log(PP_LOG_INFO, device_.id(), ": updating a graph failed: ", last_error());
      wish_for(tape_.fingerprint()).is_refused = true;
      return false;
    }
  }
  adopt(graph, rounds);
  graph.is_broken = false;
  return true;
}

bool Graphs::Graph::is_dead() const {
  return is_broken || std::ranges::any_of(plans, &std::weak_ptr<const Plan>::expired);
}

bool Graphs::is_current(const Graph& graph) const {
  size_t same = 0;
  while (same < tape_.size() && tape_.matches(graph.tape, same)) {
    ++same;
  }
  return same == tape_.size() && graph.frees == device_.frees();
}

void Graphs::adopt(Graph& graph, const Rounds& rounds) const {
  graph.tape = tape_;
  graph.frees = device_.frees();
  graph.plans.clear();
  for (const LoadedPlan* loaded : rounds.plans) {
    graph.plans.emplace_back(loaded->plan);
  }
}

Graphs::Graph* Graphs::touch(Graph& graph) {
  std::rotate(&graph, &graph + 1, graphs_.data() + graphs_.size());
  return &graphs_.back();
}

Graphs::Wish& Graphs::wish_for(uint64_t fingerprint) {
  const auto found = std::ranges::find(wishes_, fingerprint, &Wish::fingerprint);
  if (found != wishes_.end()) {
    return *found;
  }
  return wishes_[wishes_made_++ % wishes_.size()] = {fingerprint};
}

// A graph that may still be running stays, since waiting for it would cost more than a new one
// saves.
bool Graphs::make_room() {
  for (size_t i = 0; i < graphs_.size();) {
    const Graph& graph = graphs_[i];
    if (device_.has_finished(graph.launches) &&
        (graph.is_dead() || graphs_.size() == kMostGraphs)) {
      plugin_.graph_destroy(graph.handle);
      graphs_.erase(graphs_.begin() + static_cast<ptrdiff_t>(i));
    } else {
      ++i;
    }
  }
  return graphs_.size() < kMostGraphs;
}

}  // namespace pp::runtime

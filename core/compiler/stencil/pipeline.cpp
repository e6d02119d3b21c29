#include "stencil/pipeline.hpp"

#include <algorithm>
#include <climits>

namespace pp::compiler::stencil {
namespace {

constexpr int kNowhere = INT_MIN / 2;

// Computed nodes come as early as their taps allow, and arrays as late as their readers do.
void find_lags(const Pass& pass, Pipeline& pipeline) {
  std::vector<Timing>& nodes = pipeline.nodes;
  for (int number = 0; number < std::ssize(nodes); number++) {
    const std::vector<Term> taps = pass.taps(number);
    nodes[number].lag = taps.empty() ? 0 : kNowhere;
    for (const Term& tap : taps) {
      nodes[number].lag = std::max(nodes[number].lag, nodes[tap.subject].lag + tap.offset[kZ]);
      nodes[tap.subject].uses.push_back({number, tap.offset});
    }
  }
  for (size_t number = 0; number < nodes.size(); number++) {
    Timing& node = nodes[number];
    const auto due = [&](const Use& use) { return nodes[use.reader].lag - use.offset[kZ]; };
    if (pass.nodes[number].is_source() && !node.uses.empty()) {
      node.lag = due(std::ranges::min(node.uses, {}, due));
    }
    for (Use& use : node.uses) {
      use.age = due(use) - node.lag;
      node.oldest = std::max(node.oldest, use.age);
    }
  }
}

}  // namespace

Pipeline make_pipeline(const Pass& pass) {
  Pipeline pipeline{std::vector<Timing>(pass.nodes.size())};
  find_lags(pass, pipeline);
  pipeline.first_turn = pipeline.least_lag = INT_MAX;
  pipeline.last_lag = INT_MIN;
  for (int number = static_cast<int>(pass.nodes.size()) - 1; number >= 0; number--) {
    Timing& node = pipeline.nodes[number];
    if (std::ranges::count(pass.outputs, number, &Output::node) > 0) {
      pipeline.last_lag = std::max(pipeline.last_lag, node.lag);
    } else {
      node.reach.low = node.reach.high = {kNowhere, kNowhere, kNowhere};
    }
    for (const int d : kDimensions) {
      for (const Use& use : node.uses) {
        const Margins& theirs = pipeline.nodes[use.reader].reach;
        node.reach.low[d] = std::max(node.reach.low[d], theirs.low[d] - use.offset[d]);
        node.reach.high[d] = std::max(node.reach.high[d], theirs.high[d] + use.offset[d]);
      }
      pipeline.halo.low[d] = std::max(pipeline.halo.low[d], node.reach.low[d]);
      pipeline.halo.high[d] = std::max(pipeline.halo.high[d], node.reach.high[d]);
    }
    pipeline.first_turn = std::min(pipeline.first_turn, node.lag - node.reach.low[kZ]);
    pipeline.least_lag = std::min(pipeline.least_lag, node.lag);
  }
  return pipeline;
}

}  // namespace pp::compiler::stencil

#include "bundle/match.hpp"

#include <algorithm>

#include "ir/print.hpp"
#include "schedule/band.hpp"

namespace pp::compiler {
namespace {

// Raise this when a field of Choice is added or changes its meaning. Older bundles then run their
// general variants.
constexpr int kChoiceVersion = 1;

std::string place(const Position& position) {
  return cat(position.line, ':', position.column);
}

std::string list(const std::vector<int>& numbers) {
  std::string text = " [";
  for (const int number : numbers) {
    text += cat(number, ',');
  }
  return text + ']';
}

bool holds(const Guards& guards, const Facts& facts, bool may_check) {
  auto all = [&](const std::vector<int>& loops, auto test) {
    return std::ranges::all_of(loops, [&](int loop) {
      return loop >= 0 && loop < std::ssize(facts.loops) && test(facts.loops[loop]);
    });
  };
  return all(guards.independent_loops, [](const LoopFacts& loop) { return loop.is_parallel; }) &&
         all(guards.nonempty_loops, [](const LoopFacts& loop) { return loop.trips >= 1; }) &&
         (guards.checks_indices ? may_check : !needs_checks(facts));
}

// Private copies of a tally are budgeted by lanes, and a stored variant's groups may be larger.
Geometry borrow_geometry(const Decision& decision, const Recipe& recipe) {
  const int64_t lanes = decision.geometry.workers * decision.choice.mapping.group_size;
  const int group_size = recipe.dispatches.empty() ? 1 : recipe.dispatches[0].group_size;
  return {.workers =
              std::clamp<int64_t>(lanes / std::max(group_size, 1), 1, decision.geometry.workers)};
}

}  // namespace

std::string interface_of(int loop, const Nest& nest) {
  std::string text = cat("loop ", loop, nest.is_parallel ? " parallel" : " serial",
                         nest.is_cautious ? " cautious" : "", "; inputs");
  for (const Input& input : nest.inputs) {
    text += cat(' ', name_of(input.variable->type), ' ', to_text(input.source), ',');
  }
  text += "; arrays";
  for (const Array& array : nest.arrays) {
    text += cat(' ', name_of(array.pointer->type), ' ', array.pointer->name, ',');
  }
  text += "; results";
  for (const Result& result : nest.results) {
    text += cat(' ', result.variable->name, result.starts_from_host ? " preset," : ",");
  }
  text += "; loops";
  for (const LoopInfo& inner : nest.loops) {
    text += cat(' ', place(inner.position));
  }
  text += "; accesses";
  for (const Access& access : nest.accesses) {
    text +=
        cat(' ', "rwa"[static_cast<int>(access.kind)], access.array, '@', place(access.position));
  }
  return cat(text, "; then ", to_text(nest.epilogue));
}

std::string key_of(const Choice& choice, const Nest& nest) {
  // Named one by one, so that a new field cannot be forgotten.
  const auto& [strategy, depth, lane_dimension, mapping, tiling, shuffle_width, vector_loops,
               split_loop, is_lockstep, streams, layouts, checked, tallies, tally_rooms,
               fixed_inputs, aligned_arrays] = choice;
  const auto& [group_size, lanes, width, unroll, shift, is_transposed] = mapping;
  std::string key = cat(kChoiceVersion);
  key += list(
      {static_cast<int>(strategy), depth, lane_dimension, shuffle_width, split_loop, is_lockstep});
  key += list({group_size, lanes, width, unroll, shift, is_transposed});
  const auto& [row_dimension, rows, columns, staged, lane_rows, lane_columns, staging] = tiling;
  if (rows > 0) {
    key += list({row_dimension, rows, columns, staged, lane_rows, lane_columns}) + list(staging);
  }
  key += list(vector_loops) + list(streams) + list(checked);
  for (const auto& [stride, phase, family, offset] : layouts) {
    key += list({stride, phase, family, offset});
  }
  for (const TallyPlace tally : tallies) {
    key += cat(" tally", static_cast<int>(tally));
  }
  for (const auto& [length, stride] : tally_rooms) {
    key += length > 0 ? cat(" room", length, '/', stride) : "";
  }
  for (const auto& [input, value] : fixed_inputs) {
    const auto found = std::ranges::find(nest.inputs, input, &Input::variable);
    key += cat(" input", found - nest.inputs.begin(), '=', value);
  }
  return aligned_arrays.empty() ? key : key + " aligned" + list(aligned_arrays);
}

Guards guards_of(const Choice& choice, const Nest& nest) {
  Guards guards{.independent_loops = choice.vector_loops,
                .checks_indices = !choice.checked.empty()};
  if (choice.strategy != Strategy::Serial) {
    const std::vector<const Stmt*> band = perfect_loops(nest, nest.body[0]);
    for (int i = 1; i < choice.depth; i++) {
      guards.independent_loops.push_back(band[i]->site);
      guards.nonempty_loops.push_back(band[i]->site);
    }
  }
  return guards;
}

std::optional<Match> find_match(const StoredNest& stored, Situation situation, bool may_check) {
  Decision decision;
  for (const bool is_generic : {false, true}) {
    situation.is_generic = is_generic;
    decision = choose(situation);
    const auto found = std::ranges::find(stored.variants, key_of(decision.choice, situation.nest),
                                         &StoredVariant::choice);
    if (found != stored.variants.end()) {
      return Match{&*found, decision.geometry};
    }
  }
  for (const StoredVariant& variant : stored.variants) {
    if (variant.is_general && holds(variant.guards, situation.facts, may_check)) {
      return Match{&variant, borrow_geometry(decision, variant.recipe)};
    }
  }
  return std::nullopt;
}

}  // namespace pp::compiler

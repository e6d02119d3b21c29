#include "schedule/rivals.hpp"

#include <algorithm>
#include <span>
#include <tuple>

#include "schedule/describe.hpp"
#include "schedule/survey.hpp"

namespace pp::compiler {
namespace {

constexpr size_t kMaxRivals = 15;

// Those that change nothing for a nest drop out.
constexpr Leaning kGroupLeanings[] = {{.flips_strategy = true},
                                      {.tile_factor = 0.5},
                                      {.tile_factor = 2},
                                      {.flips_tiles = true},
                                      {.depth_factor = 0.5},
                                      {.depth_factor = 2},
                                      {.tile_factor = 0.25},
                                      {.flips_tallies = true},
                                      {.group_size = 128},
                                      {.group_size = 512},
                                      {.group_size = 256},
                                      {.unroll = 2},
                                      {.unroll = 4},
                                      {.unroll = 1},
                                      {.lanes_factor = 0.5},
                                      {.lanes_factor = 2},
                                      {.splits_factor = 0.5},
                                      {.splits_factor = 2},
                                      {.waves = 1},
                                      {.waves = 4},
                                      {.narrowing = 2},
                                      {.lanes_factor = 0.25},
                                      {.lanes_factor = 4},
                                      {.splits_factor = 0.25},
                                      {.unroll = 8},
                                      {.group_size = 64},
                                      {.group_size = 1024},
                                      {.group_size = 128, .unroll = 2},
                                      {.narrowing = 4},
                                      {.waves = 16}};

constexpr Leaning kCpuLeanings[] = {{.is_one_thread = true},
                                    {.waves = 1},
                                    {.waves = 4},
                                    {.waves = 16},
                                    {.waves = 64},
                                    {.flips_streams = true},
                                    {.waves = 1, .flips_streams = true},
                                    {.flips_tallies = true},
                                    {.flips_tiles = true},
                                    {.flips_strategy = true},
                                    {.tile_factor = 0.5},
                                    {.tile_factor = 2},
                                    {.depth_factor = 0.5},
                                    {.depth_factor = 2},
                                    {.unroll = 8},
                                    {.unroll = 2},
                                    {.unroll = 1},
                                    {.unroll = 8, .waves = 1},
                                    {.unroll = 2, .waves = 1}};

bool is_same(const Decision& a, const Decision& b) {
  return a.choice == b.choice && a.geometry.workers == b.geometry.workers &&
         a.geometry.splits == b.geometry.splits;
}

// Counts of workers and splits follow the extents, so the name gives the leaning instead.
std::string name_rival(const Decision& decision, const Decision& usual, const Leaning& leaning) {
  std::string name = name_choice(decision.choice);
  if (decision.choice.tallies != usual.choice.tallies) {
    const auto atomics = [](const Decision& each) {
      return std::ranges::count(each.choice.tallies, TallyPlace::Atomics);
    };
    name += atomics(decision) > atomics(usual) ? "-atomics" : "-copies";
  }
  if (leaning.splits_factor > 0) {
    name += cat("-pieces", static_cast<int>(100 * leaning.splits_factor), '%');
  }
  if (leaning.waves > 0) {
    name += cat("-waves", leaning.waves);
  }
  return leaning.is_one_thread ? name + "-one-thread" : name;
}

bool is_floating(const Accumulator& accumulator) {
  return is_float(accumulator.variable->type);
}

bool shares_floating_loop(const Nest& nest, const Choice& choice) {
  std::vector<int> loops = choice.vector_loops;
  if (choice.split_loop >= 0) {
    loops.push_back(choice.split_loop);
  }
  return std::ranges::any_of(loops, [&](int site) {
    const LoopInfo& loop = nest.loops[site];
    return loop.ordered.empty() &&
           std::ranges::any_of(loop.reductions, is_floating, &Reduction::accumulator);
  });
}

bool regroups(const Nest& nest, const Decision& rival, const Decision& usual) {
  if (std::ranges::any_of(nest.accumulators, is_floating) ||
      std::ranges::any_of(nest.tallies, [](const Tally& t) { return is_float(t.array->type); })) {
    return true;
  }
  const Choice& a = rival.choice;
  const Choice& b = usual.choice;
  if (!shares_floating_loop(nest, a) && !shares_floating_loop(nest, b)) {
    return false;
  }
  if (a.strategy != b.strategy || a.split_loop != b.split_loop ||
      rival.geometry.splits != usual.geometry.splits) {
    return true;
  }
  // Within a row, what counts is who takes which terms, and how the pieces are merged.
  const auto terms = [](const Mapping& m) { return std::tuple(m.lanes, m.width, m.unroll); };
  const auto mergers = [](const Mapping& m) { return std::min(m.group_size, kMergingTeam); };
  return mergers(a.mapping) != mergers(b.mapping) ||
         (a.strategy != Strategy::Points && terms(a.mapping) != terms(b.mapping)) ||
         // The rows that a task has left over are not interleaved.
         (a.strategy == Strategy::Ranges && a.mapping.unroll > 1 &&
          (a.depth > 1 || a.split_loop >= 0));
}

}  // namespace

std::vector<Rival> list_rivals(const Situation& situation, std::string_view wanted) {
  if (!situation.nest.is_parallel) {
    return {};
  }
  const Survey survey(situation);
  const Decision usual = choose(survey, {});
  const std::span<const Leaning> leanings =
      situation.target.is_cpu ? std::span<const Leaning>(kCpuLeanings) : kGroupLeanings;
  std::vector<Rival> rivals;
  for (const Leaning& leaning : leanings) {
    Rival rival{.decision = choose(survey, leaning)};
    rival.name = name_rival(rival.decision, usual, leaning);
    rival.regroups = regroups(situation.nest, rival.decision, usual);
    const auto repeats = [&](const Rival& earlier) {
      return earlier.name == rival.name || is_same(earlier.decision, rival.decision);
    };
    if (repeats({name_choice(usual.choice), usual}) || std::ranges::any_of(rivals, repeats) ||
        (rival.regroups && situation.nest.fp == PP_FP_EXACT)) {
      continue;
    }
    if (rival.name == wanted) {
      return {rival};
    }
    rivals.push_back(std::move(rival));
    if (rivals.size() == kMaxRivals) {
      break;
    }
  }
  return wanted.empty() ? rivals : std::vector<Rival>();
}

bool fits(const Schedule& schedule, const Target& target) {
  int64_t bytes = 0;
  for (const LocalArray& local : schedule.locals) {
    bytes += local.is_shared ? local.length * size_of(local.pointer->type) : 0;
  }
  return bytes <= target.shared_bytes * 3 / 4;
}

}  // namespace pp::compiler

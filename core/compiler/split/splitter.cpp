#include "split/splitter.hpp"

namespace pp::compiler::split {
namespace {

constexpr size_t kRememberedDivisions = 256;

const char* const kGivenUp = "another loop, which cannot be, would move their arrays at every trip";

std::vector<int64_t> key_of(const Whole& whole, uint64_t releases) {
  std::vector<int64_t> key = {reinterpret_cast<intptr_t>(&whole.kernel),
                              static_cast<int64_t>(releases)};
  const std::vector<Scalar> inputs = whole.inputs();
  const Nest& slice = whole.kernel.slice().nest();
  for (size_t i = 0; i < inputs.size(); i++) {
    if (slice.shape_inputs.contains(slice.inputs[i].variable)) {
      key.push_back(inputs[i].i);
    }
  }
  key.insert(key.end(), whole.shape.key.begin(), whole.shape.key.end());
  for (const ArrayArgument& array : whole.shape.arguments.arrays) {
    key.insert(key.end(), {array.byte_offset, array.low, array.high});
  }
  for (size_t i = 0; i + 1 < whole.desc.argument_count; i++) {
    key.push_back(reinterpret_cast<intptr_t>(whole.desc.arguments[i].buffer));
  }
  return key;
}

}  // namespace

Splitter::Splitter(pp_context* context, Team team, Recorder& recorder, Shelves::Buffers& shelves)
    : context_(context),
      team_(std::move(team)),
      recorder_(recorder),
      pieces_(context, team_, traffic_, recorder),
      shelves_(context, shelves),
      needs_results_(!allows_spans()) {}

bool Splitter::judge(const Whole& whole) {
  const std::string& why = find_division(whole).obstacle;
  if (!why.empty()) {
    note_whole(whole, why);
  }
  return why.empty() || team_.ranks().table() != nullptr;
}

const Division& Splitter::find_division(const Whole& whole) {
  std::string& why = undivided_.obstacle;
  why = !team_.is_active() ? "the other devices are too slow to help"
        : has_given_up_    ? kGivenUp
                           : find_obstacle(whole, team_);
  if (why.empty() && team_.is_optional() && !may_gain(whole, team_, traffic_)) {
    why = kNoGain;
  }
  if (why.empty() && !whole.kernel.nest().finale.empty()) {
    why = "its results stayed on one device";
    needs_results_ = true;
  }
  if (!why.empty()) {
    return undivided_;
  }

  std::vector<int64_t> key = key_of(whole, traffic_.releases());
  if (const auto known = divisions_.find(key); known != divisions_.end()) {
    return known->second;
  }
  if (divisions_.size() == kRememberedDivisions) {
    divisions_.clear();
  }
  return divisions_[std::move(key)] = divide(whole, team_, traffic_);
}

void Splitter::note_whole(const Whole& whole, const std::string& why) {
  if (recorder_.explains() && !whole.loop.is_scalar) {
    recorder_.note(whole.loop, nullptr,
                   cat("not split, because ", why,
                       team_.ranks().table() != nullptr ? "; rank 0 runs it" : ""));
  }
  if (!team_.is_optional() || whole.desc.trip_count < 2 || !whole.kernel.nest().finale.empty()) {
    return;
  }
  for (size_t i = 0; i < whole.desc.argument_count; i++) {
    const pp_view& view = whole.desc.arguments[i];
    has_given_up_ |= traffic_.homes().contains(view.buffer) &&
                     whole.shape.touches[i].size > view.size / 4 &&
                     team_.fits_one(static_cast<double>(view.size * whole.desc.argument_count));
  }
}

// As pieces of a loop, a sweep that wraps around would have two members hold the whole grid.
Splitter::Stencil* Splitter::find_sweep(const Whole& whole) {
  if (!whole.shape.stencil || !whole.shape.stencil->chain().grid.wraps[stencil::kZ]) {
    return nullptr;
  }
  const auto [entry, is_new] = sweeps_.try_emplace(key_of(whole, traffic_.releases()));
  auto& [single, sweep] = entry->second;
  if (is_new) {
    single = whole.shape.stencil;
    const Nest& nest = whole.kernel.nest();
    sweep.own_kernel =
        std::make_unique<SlabKernel>(context_, whole.kernel.name(), stencil::Job{single.get()},
                                     nest.fp, requirements_of({&nest}), whole.shape.facts.work);
    try {
      sweep.plan.emplace(*sweep.own_kernel, team_);
    } catch (const stencil::Obstacle& obstacle) {
      sweep.obstacle = obstacle.what();
    }
  }
  return sweep.plan ? &sweep : nullptr;
}

pp_status Splitter::launch(const Whole& whole, const std::string& why_serial) {
  const Division& division = find_division(whole);
  if (!division.obstacle.empty()) {
    return team_.ranks().table() != nullptr ? launch_on_first_rank(whole, why_serial)
                                            : launch_whole(whole, why_serial);
  }
  needs_results_ = true;
  if (Stencil* sweep = find_sweep(whole)) {
    run_slabs({whole.loop, *sweep->own_kernel, whole.desc}, *sweep->plan, 0, 1);
  } else {
    pieces_.launch(whole, division);
  }
  return PP_OK;
}

pp_status Splitter::launch_whole(const Whole& whole, const std::string& why_serial) {
  pp_launch_desc desc = whole.desc;
  pp_device* device = nullptr;
  return launch_recorded(whole.loop, whole.kernel, whole.shape, why_serial, recorder_, desc,
                         device);
}

pp_status Splitter::launch_on_first_rank(const Whole& whole, const std::string& why_serial) {
  const std::span touches = std::span(whole.shape.touches).first(whole.shape.touches.size() - 1);
  std::vector<Move> moves;
  for (size_t i = 0; i < touches.size(); i++) {
    if (touches[i].access != PP_ACCESS_DISCARD) {
      traffic_.plan(0, whole.view(i, touches[i]), moves);
    }
  }
  traffic_.deliver(moves);

  // The status, and then the results.
  const pp_view& results = whole.desc.arguments[touches.size()];
  const bool is_first = team_.ranks().rank() == 0;
  std::vector<int64_t> outcome(1 + results.size / kSlotBytes);
  if (is_first) {
    outcome[0] = launch_whole(whole, why_serial);
  }
  const std::string refusal = is_first ? pp_last_error() : "rank 0 cannot launch the loop";
  if (is_first && outcome[0] == PP_OK && results.size > 0) {
    check(pp_buffer_read(results, &outcome[1]));
  }
  outcome = team_.ranks().gather(outcome);
  if (outcome[0] != PP_OK) {
    return pp_fail(static_cast<pp_status>(outcome[0]), refusal.c_str());
  }
  if (!is_first && results.size > 0) {
    check(pp_buffer_write(results, &outcome[1]));
  }
  for (size_t i = 0; i < touches.size(); i++) {
    if (touches[i].access != PP_ACCESS_READ) {
      traffic_.wrote(0, whole.view(i, touches[i]));
    }
  }
  return PP_OK;
}

bool Splitter::takes_steps(const std::shared_ptr<StencilLoop>& loop, int64_t steps,
                           double repeats) {
  if (!team_.is_active() || has_given_up_) {
    if (team_.has_dropped() || has_given_up_) {
      recorder_.note(loop->loop(), nullptr,
                     cat("not split, because ",
                         has_given_up_ ? kGivenUp : "the other devices are too slow to help"));
    }
    return false;
  }
  const auto [entry, is_new] = time_loops_.try_emplace(loop);
  Stencil& known = entry->second;
  try {
    if (is_new) {
      known.plan.emplace(loop->slabs(), team_);
    }
    if (!known.plan) {
      throw stencil::Obstacle(known.obstacle);
    }
    known.plan->find_route(0, steps);
  } catch (const stencil::Obstacle& obstacle) {
    known.obstacle = obstacle.what();
    if (!team_.is_optional()) {
      throw;
    }
    recorder_.note(loop->loop(), nullptr, "not split, because " + known.obstacle);
    return false;
  }
  known.is_split = known.is_split || !team_.is_optional() || known.plan->gains(steps, repeats);
  if (!known.is_split) {
    recorder_.note(loop->loop(), nullptr, cat("not split, because ", kNoGain));
  }
  return known.is_split;
}

int64_t Splitter::launch_steps(const std::shared_ptr<StencilLoop>& loop, int first_step,
                               int64_t steps, const pp_launch_desc& desc) {
  SlabPlan& plan = *time_loops_.at(loop).plan;
  const int64_t stretch = plan.find_stretch(first_step, steps);
  run_slabs({loop->loop(), loop->slabs(), desc}, plan, first_step, stretch);
  // So that the next stretch knows how long this one took.
  if (stretch < steps && !team_.is_uniform()) {
    check(pp_context_finish(context_));
  }
  return stretch;
}

void Splitter::run_slabs(const WholeSteps& whole, SlabPlan& plan, int first_step, int64_t steps) {
  needs_results_ = true;
  const SlabRoute route = plan.find_route(first_step, steps);
  try {
    SlabRun(whole, route, plan.rebalance(), team_, traffic_, shelves_, recorder_).run();
  } catch (const Error& error) {
    throw Error(error.status(), cat(whole.loop.source.position.text(), ": error: ", error.what()));
  }
}

}  // namespace pp::compiler::split

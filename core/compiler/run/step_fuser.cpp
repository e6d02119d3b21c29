#include "run/step_fuser.hpp"

#include <algorithm>
#include <cstring>

#include "emit/unit.hpp"

namespace pp::compiler {
namespace {

using stencil::Obstacle;

constexpr size_t kLongestRound = 32;

// The steps of one launch. Most depths make an even count of passes of these. A CPU is busy until a
// launch ends, and cannot report progress, be cancelled or try another variant meanwhile.
constexpr int64_t kStretch = 240;
constexpr int64_t kShortStretch = 48;
constexpr double kMostCellsOfCpuStretch = 1 << 22;

template <typename Item, typename Equal>
int number_of(std::vector<Item>& items, const Item& item, Equal is_equal) {
  const auto found =
      std::ranges::find_if(items, [&](const Item& known) { return is_equal(known, item); });
  const auto number = static_cast<int>(found - items.begin());
  if (found == items.end()) {
    items.push_back(item);
  }
  return number;
}

size_t count_repeating(std::span<const Queued> launches, size_t round) {
  size_t length = round;
  while (length < launches.size() && launches[length].launch == launches[length - round].launch) {
    length++;
  }
  return length;
}

bool reads_neighbours(const Queued& queued) {
  return queued.launch->rehearsal.shape->reads_neighbours;
}

void note_obstacle(std::span<const Queued> round, const std::string& why) {
  for (const Queued& queued : round) {
    std::string& known = queued.launch->fate->why_unfused;
    known = known.empty() ? why : known;
  }
}

}  // namespace

std::optional<StepFuser::Run> StepFuser::find(std::span<const Queued> launches,
                                              std::span<const uint64_t> scalars, size_t from) {
  if (std::ranges::none_of(launches.subspan(from), reads_neighbours)) {
    return std::nullopt;
  }
  Scalars starts = {scalars.data()};
  for (const Queued& queued : launches) {
    starts.push_back(starts.back() + queued.nest().inputs.size());
  }
  for (size_t first = from; first < launches.size();) {
    const std::span rest = launches.subspan(first);
    size_t tried = 0;
    size_t hopeless = 1;
    for (size_t round = 1; round <= std::min(kLongestRound, rest.size()); round++) {
      const size_t length = count_repeating(rest, round);
      const bool is_whole =
          length == rest.size() && (length > round || uses_scratch(*rest[0].launch->loop));
      if (length <= tried || (length < 2 * round && !is_whole) ||
          std::ranges::none_of(rest.first(round), reads_neighbours)) {
        continue;
      }
      try {
        if (std::optional<Run> run =
                examine(rest.first(length), std::span(starts).subspan(first), round)) {
          run->first += first;
          return run;
        }
      } catch (const Obstacle& obstacle) {
        note_obstacle(rest.first(round), obstacle.what());
      }
      hopeless = tried == 0 ? std::max<size_t>(length - round, 1) : hopeless;
      tried = length;
    }
    first += hopeless;
  }
  return std::nullopt;
}

std::optional<StepFuser::Run> StepFuser::examine(std::span<const Queued> launches,
                                                 std::span<const uint64_t* const> scalars,
                                                 size_t round) {
  Run run;
  std::vector<stencil::Call> calls;
  std::vector<const Loop*> loops;
  std::vector<uint64_t> key;
  std::vector<std::pair<Expr, uint64_t>> values;
  for (size_t i = 0; i < round; i++) {
    const auto& [loop, rehearsal, fate] = *launches[i].launch;
    const Nest& nest = launches[i].nest();
    if (loop->is_sequential() || loop->is_scalar) {
      throw Obstacle(cat("the code at line ", nest.position.line, " is serial"));
    }
    stencil::Call call{&nest, &rehearsal.shape->arguments, &rehearsal.shape->facts};
    for (const pp_view& view : std::span(rehearsal.views).first(nest.results_binding)) {
      call.bindings.push_back(number_of(run.views, view, [](const pp_view& a, const pp_view& b) {
        return a.buffer == b.buffer;
      }));
    }
    for (const Input& input : nest.inputs) {
      call.values.push_back(number_of(values, {input.source, scalars[i][call.values.size()]},
                                      [](const auto& a, const auto& b) {
                                        return a.second == b.second && same(a.first, b.first);
                                      }));
    }
    key.push_back(rehearsal.shape->id);
    key.insert(key.end(), call.bindings.begin(), call.bindings.end());
    key.insert(key.end(), call.values.begin(), call.values.end());
    calls.push_back(std::move(call));
    loops.push_back(loop);
  }
  const StencilLoops::Verdict verdict =
      executable_.stencil_loops().find(key, [&]() -> StencilLoops::Verdict {
        try {
          return {std::make_shared<StencilLoop>(executable_.context(),
                                                executable_.program().source.name, loops, calls,
                                                executable_.binaries().served())};
        } catch (const Obstacle& obstacle) {
          return {nullptr, obstacle.what()};
        }
      });
  run.loop = verdict.loop;
  if (const auto refusal = refusals_.find(run.loop);
      !run.loop || (refusal != refusals_.end() && !refusal->second.empty())) {
    throw Obstacle(run.loop ? refusal->second : verdict.obstacle);
  }

  size_t length = launches.size();
  for (const auto& [call, table, index] : run.loop->time_loop().sources()) {
    run.scalars.push_back(call >= 0 ? scalars[call][index] : 0);
    // Calls that share an input have one value for it in the first round.
    for (size_t i = round; call >= 0 && i < length; i++) {
      const std::vector<int>& numbers = calls[i % round].values;
      const auto own = std::ranges::find(numbers, calls[call].values[index]);
      if (own != numbers.end() && scalars[i][own - numbers.begin()] != run.scalars.back()) {
        if (i < 2 * round) {
          throw Obstacle(cat('\'', calls[call].nest->inputs[index].variable->name,
                             "' changes from step to step"));
        }
        length = i;
      }
    }
  }
  const stencil::Rounds& rounds = run.loop->time_loop().rounds();
  run.first = rounds.first_sweep();
  const auto end_of = [&](int64_t steps) {
    return run.first + steps * rounds.sweeps_per_step() +
           rounds.count_tail(static_cast<int>(steps % rounds.steps_per_round()));
  };
  run.steps = static_cast<int64_t>((length - run.first) / rounds.sweeps_per_step());
  while (run.steps > 0 && end_of(run.steps) > length) {
    run.steps--;
  }
  // One step gains nothing, unless it saves a stencil file its copy.
  if (run.steps < (uses_scratch(*loops[0]) ? 1 : 2)) {
    return std::nullopt;
  }
  const double trips =
      launches.size() > round ? launches[0].trip_count - launches[round].trip_count : 1;
  run.trips_per_launch = std::max(trips, 1.0) / static_cast<double>(round);
  run.is_split = splitter_.takes_steps(
      run.loop, run.steps,
      launches[0].trip_count / run.trips_per_launch / static_cast<double>(length));
  if (!run.is_split) {
    require_room(run, launches[0].launch->rehearsal.device);
  }
  return run;
}

// Single steps on the best device are faster than fused ones on whichever has room for those.
void StepFuser::require_room(const Run& run, pp_device* pinned) const {
  const stencil::Rounds& rounds = run.loop->time_loop().rounds();
  const std::vector<stencil::Field>& fields = rounds.chain().fields;
  Wide arrays = 0;
  Wide scratch = 0;
  for (int number = 0; number < std::ssize(fields); number++) {
    arrays += fields[number].bytes().size();
    scratch += rounds.is_live(0, number) ? fields[number].bytes().size() : 0;
  }
  pp_device* best = nullptr;
  if (pinned == nullptr && !uses_scratch(*run.loop->loop().members[0]) &&
      pp_context_get_device(executable_.context(), 0, &best) == PP_OK) {
    const pp_device_info info = describe_device(best);
    const int64_t limit = pp_device_capability(best, PP_CAP_MEMORY_LIMIT);
    const Wide room = limit > 0 ? Wide{limit} : Wide{info.memory_bytes};
    if (arrays <= room && arrays + scratch > room) {
      throw Obstacle(cat(info.id, " has no room for another copy of the grid"));
    }
  }
}

void StepFuser::read_weights(Run& run) const {
  const stencil::TimeLoop& time_loop = run.loop->time_loop();
  std::map<int, std::vector<char>> tables;
  for (size_t i = 0; i < run.scalars.size(); i++) {
    const auto& [call, table, index] = time_loop.sources()[i];
    if (table < 0) {
      continue;
    }
    const stencil::Field& field = time_loop.rounds().chain().fields[table];
    const Interval bytes = field.bytes();
    const auto [known, is_new] = tables.try_emplace(table, static_cast<size_t>(bytes.size()));
    if (is_new) {
      const pp_view view = {run.views[field.binding].buffer, static_cast<uint64_t>(bytes.low),
                            known->second.size()};
      splitter_.traffic().before_read(view);
      check(pp_buffer_read(view, known->second.data()));
    }
    const int64_t size = size_of(field.type());
    std::memcpy(&run.scalars[i], &known->second[(index - field.touched.low[stencil::kX]) * size],
                size);
  }
}

int64_t StepFuser::find_stretch(const Run& run, pp_device* pinned) const {
  pp_device* device = pinned;
  if (device == nullptr) {
    pp_context_get_device(executable_.context(), 0, &device);  // the best, if there is any
  }
  const bool is_slow = device != nullptr && describe_device(device).kind == PP_DEVICE_CPU &&
                       run.loop->time_loop().rounds().chain().grid.cells() > kMostCellsOfCpuStretch;
  return is_slow ? kShortStretch : kStretch;
}

size_t StepFuser::launch_split(const Run& run, std::span<const Queued> own) {
  const stencil::Rounds& rounds = run.loop->time_loop().rounds();
  const pp_launch_desc launch{.struct_size = sizeof launch,
                              .arguments = run.views.data(),
                              .argument_count = run.views.size(),
                              .scalars = run.scalars.data(),
                              .scalars_size = run.scalars.size() * kScalarSlot,
                              .trip_count = 1};
  for (int64_t done = 0; done < run.steps;) {
    done += splitter_.launch_steps(run.loop, static_cast<int>(done % rounds.steps_per_round()),
                                   run.steps - done, launch);
    progress_.poll(own[done * rounds.sweeps_per_step() - 1].trips_done);
  }
  return run.steps * rounds.sweeps_per_step();
}

size_t StepFuser::launch(Run run, std::span<const Queued> launches) {
  StencilLoop& loop = *run.loop;
  const stencil::Rounds& rounds = loop.time_loop().rounds();
  const std::span own = launches.subspan(run.first);
  const std::span round = own.first(std::min(own.size(), rounds.chain().sweeps.size()));
  pp_device* const pinned = own[0].launch->rehearsal.device;
  std::string& refusal = refusals_[run.loop];
  read_weights(run);
  if (run.is_split) {
    for (const Queued& queued : round) {
      queued.launch->fate->was_fused = true;
    }
    return launch_split(run, own);
  }
  const int64_t stretch = find_stretch(run, pinned);
  size_t sent = 0;
  for (int64_t done = 0; done < run.steps;) {
    const int64_t steps = run.steps - done < stretch * 3 / 2 ? run.steps - done : stretch;
    const size_t count = steps * rounds.sweeps_per_step();
    const Shape shape = loop.make_shape(static_cast<int>(done % rounds.steps_per_round()), steps);
    for (size_t i = 0; i < run.views.size(); i++) {
      run.views[i] = shape.touches[i].size > 0 ? run.views[i] : pp_view();
    }
    pp_launch_desc launch{.struct_size = sizeof launch,
                          .arguments = run.views.data(),
                          .argument_count = run.views.size(),
                          .scalars = run.scalars.data(),
                          .scalars_size = run.scalars.size() * kScalarSlot,
                          .device = pinned,
                          .flags = PP_LAUNCH_ANY_DEVICE,
                          .work = shape.facts.work,
                          .trip_count = std::max(1.0, own[sent].trip_count / run.trips_per_launch /
                                                          static_cast<double>(count))};
    recorder_.before(loop.loop(), shape, launch);
    pp_device* device = nullptr;
    const pp_status status = pp_launch(loop.prepare(shape, launch), &launch, &device);
    if (is_refusal(status)) {
      refusal = pp_last_error();
      note_obstacle(round, refusal);
      break;
    }
    if (status != PP_OK) {
      raise_launch_failure(status, own[0].nest());
    }
    recorder_.after_steps(loop.loop(), loop, shape, device);
    for (const Queued& queued : round) {
      queued.launch->fate->was_fused = true;
    }
    done += steps;
    sent += count;
    progress_.poll(own[sent - 1].trips_done);
  }
  return sent;
}

}  // namespace pp::compiler

#include "replay/stretch.hpp"

#include "kernel/plan_runner.hpp"
#include "observe/subscribers.hpp"
#include "replay/graphs.hpp"

namespace pp::runtime {
namespace {

// How long a stretch should hold its locks, and keep the caller without news.
constexpr double kStretchSeconds = 0.01;
constexpr uint64_t kMostLaunches = 4096;

// Behind a kernel that runs this long, the host has time to launch the next.
constexpr double kLongKernelSeconds = 50e-6;

double roofline_seconds(const Launch& launch, const DeviceModel& model) {
  const pp_work& work = launch.desc().work;
  double touched = 0;
  for (const Argument& argument : launch.arguments()) {
    touched += static_cast<double>(argument.touched.size());
  }
  return std::max(
      (work.bytes > 0 ? work.bytes : touched) / model.bytes_per_second,
      work.operations / model.fp32_per_second + work.fp64_operations / model.fp64_per_second);
}

// A profiler sees a stretch as one launch.
class Bracket {
 public:
  explicit Bracket(Device& device) : device_(device) { tell(PP_EVENT_ENTER); }
  Bracket(const Bracket&) = delete;
  Bracket& operator=(const Bracket&) = delete;
  ~Bracket() { tell(PP_EVENT_LEAVE); }

 private:
  void tell(pp_event_kind kind) const noexcept {
    if (Observers& observers = device_.context().observers(); observers.hears(kind)) {
      pp_event event = make_event(kind, "replay");
      event.device = &device_;
      observers.subscribers()->publish(event);
    }
  }

  Device& device_;
};

}  // namespace

Stretch::Stretch(Loop& loop, std::span<const Placed> placed, uint64_t round)
    : loop_(loop),
      placed_(placed),
      device_(*placed[0].device),
      parts_(loop.size()),
      plans_(loop.size()) {
  size_t arguments = 0;
  for (size_t step = 0; step < loop.size(); ++step) {
    Part& part = parts_[step];
    const Launch& launch = part.launch.emplace(loop.kernel(step), loop.launch(step, round), arena_);
    part.verdict = launch.kernel().known_verdict(device_, launch.desc().key);
    device_seconds_ += roofline_seconds(launch, device_.model());
    arguments += launch.arguments().size();
  }
  uses_ = arena_.take<BufferUse>(arguments).first(0);
  for (const Part& part : parts_) {
    for (const Argument& argument : part.launch->arguments()) {
      add_use(uses_, argument);
    }
  }
}

bool Stretch::settle() {
  wants_graphs_ = device_seconds_ < kLongKernelSeconds * static_cast<double>(parts_.size()) &&
                  Graphs::are_offered(device_);
  scratch_sizes_.clear();
  for (size_t step = 0; step < parts_.size(); ++step) {
    const Part& part = parts_[step];
    const bool serves = part.verdict && !part.verdict->refusal;
    plans_[step] = serves ? part.verdict->settled(part.launch->desc()) : nullptr;
    if (plans_[step] == nullptr) {
      return false;
    }
    const Plan& plan = *plans_[step]->plan;
    part.launch->check_plan(plan);
    wants_graphs_ = wants_graphs_ && are_dispatches(plan.steps);
    scratch_sizes_.resize(std::max(scratch_sizes_.size(), plan.scratch_sizes.size()));
    for (size_t i = 0; i < plan.scratch_sizes.size(); ++i) {
      scratch_sizes_[i] = std::max(scratch_sizes_[i], plan.scratch_sizes[i]);
    }
  }
  return !device_.failed();
}

uint64_t Stretch::most_rounds(double seconds_per_round) const {
  // A graph's length must not depend on the clock, or it would never be wanted twice.
  const double seconds = std::max(device_seconds_, wants_graphs_ ? 0 : seconds_per_round);
  const uint64_t most = kMostLaunches / parts_.size();
  const bool is_slow = seconds * static_cast<double>(most) > kStretchSeconds;
  const uint64_t rounds = is_slow ? static_cast<uint64_t>(kStretchSeconds / seconds) : most;
  return in_whole_graphs(std::max<uint64_t>(rounds, 2));  // one round is no replay
}

uint64_t Stretch::in_whole_graphs(uint64_t rounds) const {
  size_t dispatches = 0;
  for (const LoadedPlan* loaded : plans_) {
    dispatches += loaded->plan->steps.size();
  }
  const uint64_t in_graph = wants_graphs_ ? Graphs::rounds_in_graph(dispatches) : 1;
  return rounds < in_graph ? rounds : rounds - rounds % in_graph;
}

void Stretch::run(uint64_t first_round, uint64_t rounds) {
  launched_ = 0;
  const BufferLocks locks(uses_);
  if (!is_resident()) {
    return;
  }
  Arena arena;
  Residency residency(device_, uses_, scratch_sizes_, arena);
  if (bind(residency)) {
    const Bracket bracket(device_);
    enqueue(first_round, rounds);
  }
}

// A round that has just run is resident, unless its launches evict each other's buffers.
bool Stretch::is_resident() const {
  return std::ranges::all_of(uses_, [&](const BufferUse& use) {
    return use.buffer->covers(device_, use.touched) && !use.buffer->is_away(device_);
  });
}

bool Stretch::bind(Residency& residency) {
  try {
    if (!residency.establish()) {
      return false;
    }
    for (Part& part : parts_) {
      part.slots.clear();
      for (const auto& [buffer, view_offset, touched, access] : part.launch->arguments()) {
        if (buffer != nullptr) {
          buffer->check_unmapped(touched, access);
          buffer->prepare(device_, touched, access);
        }
        part.slots.push_back(buffer != nullptr ? buffer->binding(device_, view_offset)
                                               : pp_binding{});
      }
      for (const Block& block : residency.scratch()) {
        part.slots.push_back({block.memory, 0});
      }
    }
    return true;
  } catch (const Error&) {
    return false;
  }
}

void Stretch::enqueue(uint64_t first_round, uint64_t rounds) {
  Receivers receivers;
  note_replay(placed_, rounds, receivers);
  const Device::Batch batch(device_);
  const bool is_timed = !receivers.all().empty() && device_.timer().begin(batch.queue(), receivers);
  if (wants_graphs_) {
    play_graphs(batch, first_round, rounds);
  }
  const bool is_whole = dispatch(batch, first_round, rounds);
  commit(batch, 0);
  if (is_timed && is_whole) {
    device_.timer().end(batch.queue(), batch.serial(), receivers);
  }
  for (const Part& part : parts_) {
    part.verdict->count_replays(part.launch->desc(), launched_ / parts_.size());
  }
}

void Stretch::play_graphs(const Device::Batch& batch, uint64_t first_round, uint64_t rounds) {
  const auto record = [&](Tape& tape, uint64_t round) {
    for (size_t step = 0; step < parts_.size(); ++step) {
      Arena arena;
      PlanRunner runner(device_, batch, *plans_[step], loop_.launch(step, first_round + round),
                        parts_[step].slots, arena);
      runner.record(tape);
      parts_[step].has_work = runner.has_enqueued();
    }
  };
  const Rounds work{rounds,
                    std::max(loop_.expected_rounds(first_round), static_cast<double>(rounds)),
                    loop_.are_alike(first_round, rounds), plans_, std::cref(record)};
  uint64_t played = 0;
  try {
    Graphs::of(device_, batch).play(batch, work, played);
  } catch (...) {
    launched_ = played * parts_.size();
    lose_results(batch, 0, parts_.size());
    throw;
  }
  launched_ = played * parts_.size();
}

// The rounds that are left. Gives false if a launch was refused.
bool Stretch::dispatch(const Device::Batch& batch, uint64_t first_round, uint64_t rounds) {
  for (uint64_t round = launched_ / parts_.size(); round < rounds; ++round) {
    for (size_t step = 0; step < parts_.size(); ++step) {
      Arena arena;
      rotated_ = parts_[step].slots;
      PlanRunner runner(device_, batch, *plans_[step], loop_.launch(step, first_round + round),
                        rotated_, arena);
      try {
        runner.run();
      } catch (...) {
        if (!runner.has_enqueued()) {
          return false;
        }
        parts_[step].has_work = true;
        lose_results(batch, step, step + 1);
        throw;
      }
      parts_[step].has_work = runner.has_enqueued();
      ++launched_;
    }
  }
  return true;
}

// Records what the launches so far did, and at least the first `steps`.
void Stretch::commit(const Device::Batch& batch, size_t steps) {
  const uint64_t tick = device_.statistics().launches += launched_;
  for (size_t step = 0; step < parts_.size() && (step < launched_ || step < steps); ++step) {
    for (const auto& [buffer, view_offset, touched, access] : parts_[step].launch->arguments()) {
      if (buffer != nullptr && parts_[step].has_work) {
        buffer->commit(device_, touched, access, batch.serial(), tick);
      }
    }
  }
}

// Of steps that stopped partway.
void Stretch::lose_results(const Device::Batch& batch, size_t begin, size_t end) {
  commit(batch, end);
  for (size_t step = begin; step < end; ++step) {
    for (const Argument& argument : parts_[step].launch->arguments()) {
      if (argument.buffer != nullptr && writes(argument.access) && parts_[step].has_work) {
        argument.buffer->lose(argument.touched);
      }
    }
  }
}

}  // namespace pp::runtime

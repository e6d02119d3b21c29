#include "run/replay_queue.hpp"

#include <algorithm>
#include <utility>

#include "emit/unit.hpp"

namespace pp::compiler {
namespace {

constexpr size_t kLongestRound = 128;
constexpr size_t kFewestRounds = 3;  // the core places the first, and replays at least two

pp_launch_desc describe(const Queued& queued, const uint64_t* scalars) {
  const Rehearsal& rehearsal = queued.launch->rehearsal;
  return {.struct_size = sizeof(pp_launch_desc),
          .arguments = rehearsal.views.data(),
          .argument_count = rehearsal.views.size(),
          .scalars = scalars,
          .scalars_size = queued.nest().inputs.size() * kScalarSlot,
          .device = rehearsal.device,
          .flags = PP_LAUNCH_ANY_DEVICE,
          .work = rehearsal.shape->facts.work,
          .trip_count = queued.trip_count};
}

split::Whole whole_of(const Queued& queued, const pp_launch_desc& desc) {
  const auto& [loop, rehearsal, fate] = *queued.launch;
  return {*loop, *rehearsal.kernel, *rehearsal.shape, desc};
}

}  // namespace

void LaunchQueue::push(const Queued& launch, std::span<const uint64_t> scalars) {
  launches_.push_back(launch);
  scalars_.insert(scalars_.end(), scalars.begin(), scalars.end());
  if (launches_.size() < capacity_) {
    return;
  }
  if (capacity_ < kStencilCapacity && fuser_.find(launches_, scalars_, 0)) {
    capacity_ = kStencilCapacity;
    return;
  }
  capacity_ = std::min(3 * capacity_, kCapacity);
  flush("its launches follow no short cycle");
}

void LaunchQueue::flush(const char* cause) {
  try {
    send_all(cause);
  } catch (...) {
    clear();
    throw;
  }
  clear();
}

void LaunchQueue::clear() {
  launches_.clear();
  scalars_.clear();
  scalars_sent_ = 0;
  flushes_++;
}

void LaunchQueue::send_all(const char* cause) {
  size_t sent = 0;
  while (std::optional<StepFuser::Run> steps = fuser_.find(launches_, scalars_, sent)) {
    send_between(sent, steps->first, cause);
    sent = steps->first;
    for (size_t count = fuser_.launch(std::move(*steps), launches_); count > 0; count--) {
      scalars_sent_ += launches_[sent++].nest().inputs.size();
    }
  }
  send_between(sent, launches_.size(), cause);
}

void LaunchQueue::send_between(size_t begin, size_t end, const char* cause) {
  size_t sent = begin;
  const auto send_singles = [&](size_t until) {
    if (until > sent) {
      send(sent, {until - sent, until - sent}, cause);
    }
  };
  for (size_t first = begin; first < end;) {
    const Run run = find_run(first, end);
    if (run.length == 0) {
      first++;
      continue;
    }
    send_singles(first);
    send(first, run, cause);
    sent = first += run.length;
  }
  send_singles(end);
}

// The longest that starts there, with its shortest round. Empty if there is none.
LaunchQueue::Run LaunchQueue::find_run(size_t first, size_t end) const {
  const std::span rest = launches().subspan(first, end - first);
  Run best{0, 0};
  const size_t longest = std::min(kLongestRound, rest.size() / kFewestRounds);
  for (size_t round = 1; round <= longest && best.length < rest.size(); round++) {
    size_t length = round;
    while (length < rest.size() && rest[length].launch == rest[length - round].launch) {
      length++;
    }
    if (length >= kFewestRounds * round && length > best.length) {
      best = {round, length};
    }
  }
  return best;
}

bool LaunchQueue::is_split(size_t round) const {
  bool is_any = false;
  const uint64_t* scalars = scalars_.data() + scalars_sent_;
  for (const Queued& queued : run_.first(round)) {
    is_any |= splitter_.takes(whole_of(queued, describe(queued, scalars)));
    scalars += queued.nest().inputs.size();
  }
  return is_any;
}

void LaunchQueue::send_split() {
  for (const Queued& queued : run_) {
    const pp_launch_desc desc = describe(queued, scalars_.data() + scalars_sent_);
    if (const pp_status status = splitter_.launch(whole_of(queued, desc), ""); status != PP_OK) {
      raise_launch_failure(status, queued.nest());
    }
    scalars_sent_ += queued.nest().inputs.size();
    progress_.poll(queued.trips_done);
  }
}

void LaunchQueue::send(size_t first, Run run, const char* cause) {
  run_ = launches().subspan(first, run.length);
  if (is_split(run.round)) {
    return send_split();
  }
  const bool repeats = run.length > run.round;
  descs_.resize(run.round);
  steps_.resize(run.round);
  size_t slots = 0;
  for (size_t step = 0; step < run.round; step++) {
    const auto& [loop, rehearsal, fate] = *run_[step].launch;
    const size_t inputs = rehearsal.kernel->nest().inputs.size();
    pp_launch_desc& desc = descs_[step];
    desc = describe(run_[step], nullptr);
    if (!loop->is_scalar) {
      recorder_.before(*loop, *rehearsal.shape, desc);
    }
    steps_[step] = {rehearsal.kernel->prepare(*rehearsal.shape, desc), &desc};
    slots += inputs * ((run.length - step - 1) / run.round + 1);
    fate->round = repeats ? run.round : fate->round;
    fate->obstacle = repeats || fate->obstacle != nullptr ? fate->obstacle : cause;
  }
  const pp_loop_desc loop{
      .struct_size = sizeof loop,
      .steps = steps_.data(),
      .step_count = run.round,
      .launch_count = run.length,
      .scalars = scalars_.data() + scalars_sent_,
      .trips_per_round =
          repeats ? std::max(0.0, run_[0].trip_count - run_[run.round].trip_count) : 0,
      .launched =
          [](void* self, size_t step, pp_device* device, uint64_t count) {
            auto& queue = *static_cast<LaunchQueue*>(self);
            try {
              queue.note_launched(step, device, count);
              return pp_status{PP_OK};
            } catch (...) {
              queue.interruption_ = std::current_exception();
              return pp_fail(PP_ERROR_CANCELLED, "the loop was interrupted");
            }
          },
      .user = this};
  launched_ = 0;
  scalars_sent_ += slots;
  const pp_status status = pp_launch_loop(&loop);
  if (const std::exception_ptr interruption = std::exchange(interruption_, nullptr)) {
    std::rethrow_exception(interruption);
  }
  if (status != PP_OK) {
    raise_launch_failure(status, run_[launched_ % run.round].launch->rehearsal.kernel->nest());
  }
}

void LaunchQueue::note_launched(size_t step, pp_device* device, uint64_t count) {
  const auto& [loop, rehearsal, fate] = *run_[step].launch;
  launched_ += count;
  fate->was_replayed = fate->was_replayed || count > 1;
  if (!loop->is_scalar) {
    recorder_.after(*loop, *rehearsal.kernel, *rehearsal.shape, device, "", count);
    recorder_.before(*loop, *rehearsal.shape, descs_[step]);  // so that a move gets explained
  }
  progress_.poll(run_[launched_ - 1].trips_done);
}

}  // namespace pp::compiler

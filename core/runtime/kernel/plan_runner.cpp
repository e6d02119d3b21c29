#include "kernel/plan_runner.hpp"

#include <algorithm>
#include <cstring>

#include "replay/graphs.hpp"

namespace pp::runtime {
namespace {

// Of a repeat. Fewer gain too little from a graph to be worth looking for one at each launch.
constexpr uint64_t kFewestRepeats = 16;

pp_copy_end copy_end(const pp_binding& binding, uint64_t offset) {
  return {.memory = binding.memory, .offset = static_cast<uint64_t>(binding.origin) + offset};
}

}  // namespace

bool are_dispatches(std::span<const Step> steps) {
  return std::ranges::all_of(steps, [](const Step& step) { return step.kind == PP_STEP_DISPATCH; });
}

PlanRunner::PlanRunner(Device& device, const Device::Batch& batch, const LoadedPlan& loaded,
                       const pp_launch_desc& launch, std::span<pp_binding> slots, Arena& arena)
    : device_(device),
      batch_(batch),
      queue_(batch.queue()),
      loaded_(loaded),
      launch_(launch),
      slots_(slots),
      arena_(arena),
      bindings_(arena.take<pp_binding>(loaded.plan->most_bindings)) {
  if (launch.scalars_size != 0) {
    std::memcpy(scalars_.data(), launch.scalars, launch.scalars_size);
  }
}

void PlanRunner::record(Tape& tape) {
  tape_ = &tape;
  run();
}

void PlanRunner::run_steps(size_t begin, size_t end) {
  for (size_t i = begin; i < end; ++i) {
    const Step& step = loaded_.plan->steps[i];
    switch (step.kind) {
    case PP_STEP_DISPATCH:
      dispatch(step, loaded_.functions[i]);
      break;
    case PP_STEP_COPY:
      copy(step);
      break;
    case PP_STEP_FILL:
      fill(step);
      break;
    case PP_STEP_NATIVE:
      call_native(step);
      break;
    case PP_STEP_REPEAT:
      repeat(step, i + 1);
      i += step.step_count;
      break;
    }
  }
}

void PlanRunner::repeat(const Step& step, size_t begin) {
  for (uint64_t done = repeat_as_graphs(step, begin); done < step.repeats; ++done) {
    run_steps(begin, begin + step.step_count);
    rotate(step);
  }
}

// Gives the repeats that it did: whole turns of the rotation, so the slots are as they were.
uint64_t PlanRunner::repeat_as_graphs(const Step& step, size_t begin) {
  const auto is_listed_once = [&](uint32_t slot) {
    return std::ranges::count(step.slots, slot) == 1;
  };
  const uint64_t period = std::max<size_t>(step.slots.size(), 1);
  if (step.repeats < std::max(kFewestRepeats, period) || !Graphs::are_offered(device_) ||
      !are_dispatches(std::span(loaded_.plan->steps).subspan(begin, step.step_count)) ||
      !std::ranges::all_of(step.slots, is_listed_once)) {
    return 0;
  }
  const auto record = [&](Tape& tape, uint64_t /*round*/) {
    tape_ = &tape;
    for (uint64_t i = 0; i < period; ++i) {
      run_steps(begin, begin + step.step_count);
      rotate(step);
    }
    tape_ = nullptr;
  };
  const uint64_t turns = step.repeats / period;
  const LoadedPlan* const plans[] = {&loaded_};
  const Rounds rounds{turns, static_cast<double>(turns), true, plans, std::cref(record)};
  // Recording counts as enqueuing, which is the safe guess only if a graph then fails.
  const bool had_enqueued = enqueued_;
  uint64_t played = 0;
  Graphs::of(device_, batch_).play(batch_, rounds, played);
  enqueued_ = had_enqueued || played > 0;
  return played * period;
}

void PlanRunner::dispatch(const Step& step, pp_backend_function* function) {
  if (step.covers_extent && launch_.extent[0] == 0) {
    return;
  }
  for (size_t i = 0; i < step.slots.size(); ++i) {
    bindings_[i] = slots_[step.slots[i]];
  }
  pp_dispatch dispatch{.struct_size = sizeof(dispatch),
                       .function = function,
                       .bindings = bindings_.data(),
                       .binding_count = step.slots.size(),
                       .scalars = scalars_.data(),
                       .scalars_size = pack_scalars(step)};
  for (size_t d = 0; d < 3; ++d) {
    const uint64_t last_lane = std::max<uint64_t>(launch_.extent[d], 1) - 1;
    const uint64_t last_group = last_lane < step.group_size[d] ? 0 : last_lane / step.group_size[d];
    dispatch.groups[d] = step.covers_extent ? last_group + 1 : step.groups[d];
    dispatch.group_size[d] = step.group_size[d];
  }
  if (tape_ != nullptr) {
    tape_->add(dispatch);
    enqueued_ = true;
    return;
  }
  check(device_.plugin().dispatch(queue_, &dispatch), "launching a kernel");
}

void PlanRunner::copy(const Step& step) {
  if (step.size == 0) {
    return;
  }
  const pp_copy copy{.struct_size = sizeof(copy),
                     .destination = copy_end(slots_[step.slots[0]], step.destination_offset),
                     .source = copy_end(slots_[step.slots[1]], step.source_offset),
                     .row_bytes = step.size,
                     .rows = 1};
  check(device_.plugin().copy(queue_, &copy), "copying");
}

void PlanRunner::fill(const Step& step) {
  if (step.size == 0) {
    return;
  }
  const pp_copy_end start = copy_end(slots_[step.slots[0]], step.destination_offset);
  check(device_.plugin().fill(queue_, start.memory, start.offset, step.size, step.fill_byte),
        "filling memory");
}

void PlanRunner::call_native(const Step& step) {
  if (native_bindings_.empty()) {
    native_bindings_ = arena_.take<pp_native_binding>(bindings_.size());
  }
  for (size_t i = 0; i < step.slots.size(); ++i) {
    const auto& [memory, origin] = slots_[step.slots[i]];
    native_bindings_[i] = {memory != nullptr ? device_.plugin().memory_native(memory) : nullptr,
                           origin};
  }
  pack_scalars(step);
  struct Call {
    const Step& step;
    const pp_native_binding* bindings;
    const void* scalars;
  } call{step, native_bindings_.data(), scalars_.data()};
  const auto body = [](void* user, void* stream) {
    const Call& made = *static_cast<const Call*>(user);
    return made.step.native(made.step.user, stream, made.bindings, made.scalars);
  };
  enqueued_ = true;  // it may fail halfway
  check(device_.plugin().queue_native(queue_, body, &call), "running a native step");
}

void PlanRunner::rotate(const Step& step) {
  for (size_t i = 1; i < step.slots.size(); ++i) {
    std::swap(slots_[step.slots[i - 1]], slots_[step.slots[i]]);
  }
}

// Returns the size of the step's block.
size_t PlanRunner::pack_scalars(const Step& step) {
  if (step.constants.empty()) {
    return launch_.scalars_size;
  }
  const size_t offset = constants_offset(launch_.scalars_size);
  std::memset(scalars_.data() + launch_.scalars_size, 0, offset - launch_.scalars_size);
  std::memcpy(scalars_.data() + offset, step.constants.data(), step.constants.size());
  return offset + step.constants.size();
}

void PlanRunner::check(pp_status status, const char* action) {
  enqueued_ = enqueued_ || status == PP_OK || status == PP_ERROR_DEVICE;
  device_.check_queue(status, action);
}

}  // namespace pp::runtime

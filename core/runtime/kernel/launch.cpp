// Locks are taken in this order: the launch's buffers by address, then the device's batch.
// Providers, compilers and driver start-up run before any of them.
#include "kernel/launch.hpp"

#include <thread>

#include "kernel/plan_runner.hpp"
#include "support/sized.hpp"

namespace pp::runtime {
namespace {

// Whether a GPU surely takes only microseconds, which is what a wait between two queues costs.
bool is_brief(const pp_work& work) {
  constexpr double kMostSteps = 2e7;
  constexpr double kMostStepsInALane = 1e3;
  const double steps = work.bytes + work.operations + work.fp64_operations;
  return work.bytes > 0 && steps <= kMostSteps &&
         (work.parallelism == 0 || steps <= kMostStepsInALane * work.parallelism);
}

bool writes_shared_memory(const Argument& argument) {
  return argument.buffer != nullptr && writes(argument.access) &&
         argument.buffer->home() != nullptr;
}

}  // namespace

Launch::Launch(Kernel& kernel, const pp_launch_desc& desc, Arena& arena)
    : kernel_(kernel), desc_(desc), arena_(arena) {
  const size_t count = read_array(desc.arguments, desc.argument_count, "arguments").size();
  require(count == kernel.parameters().size(), "kernel '", kernel.name(), "' takes ",
          kernel.parameters().size(), " arguments, but the launch gives ", count);
  require(desc.scalars != nullptr || desc.scalars_size == 0, "the launch's scalars are NULL");
  require(desc.scalars_size <= PP_MAX_SCALAR_BYTES, "the launch has ", desc.scalars_size,
          " bytes of scalars, and the limit is ", PP_MAX_SCALAR_BYTES);
  arguments_ = arena.take<Argument>(count);
  uses_ = arena.take<BufferUse>(count).first(0);
  for (size_t i = 0; i < count; ++i) {
    try {
      arguments_[i] = read_argument(kernel, desc, i);
    } catch (const Error& error) {
      fail(error.status(), "argument ", i, " of kernel '", kernel.name(), "': ", error.what());
    }
    add_use(uses_, arguments_[i]);
  }
  accesses_ = arguments_;
}

void Launch::narrow(std::span<const pp_piece_touch> touches) {
  is_piece_ = true;
  accesses_ = arena_.take<Argument>(touches.size());
  for (size_t i = 0; i < touches.size(); ++i) {
    const auto& [number, touch] = touches[i];
    require(number < arguments_.size(), "kernel '", kernel_.name(), "' has no argument ", number);
    if (touch.size == 0) {
      continue;
    }
    check_access(touch.access);
    const Argument& whole = arguments_[number];
    const uint64_t begin = whole.view_offset + touch.offset;
    require(begin >= whole.touched.begin && begin < whole.touched.end &&
                touch.size <= whole.touched.end - begin,
            "a piece of kernel '", kernel_.name(),
            "' touches bytes outside the window of argument ", number);
    accesses_[i] = {whole.buffer, whole.view_offset, {begin, begin + touch.size}, touch.access};
  }
}

SharedVerdict Launch::attempt(Device& device, const Receiver* sample) {
  SharedVerdict verdict = kernel_.verdict(device, desc_);
  if (!verdict->loaded) {
    return verdict;
  }
  if (!receivers_.all().empty()) {
    receivers_ = {};
  }
  const Pick pick = verdict->pick(desc_, receivers_);
  is_trial_ = pick.is_trial;
  if (sample != nullptr && !is_trial_) {
    receivers_.add(*sample);
  }
  const auto run = [&](const LoadedPlan& loaded) {
    check_plan(*loaded.plan);
    device.start();
    const auto lock_and_run = [&] {
      const BufferLocks locks(uses_);
      return try_run(device, loaded);
    };
    while (!lock_and_run()) {
      std::this_thread::sleep_for(kContentionPause);
    }
  };
  // A variant that tuning chose must not fail a launch that the default can serve.
  const auto run_or_stand_in = [&] {
    try {
      run(*pick.loaded);
    } catch (const Error& error) {
      const LoadedPlan* stand_in =
          enqueued_ || device.failed() ? nullptr : verdict->stand_in(*pick.loaded);
      if (stand_in == nullptr) {
        throw;
      }
      receivers_ = {};
      is_trial_ = false;
      run(*stand_in);
      verdict->reject(desc_, *pick.loaded, error);
    }
  };
  try {
    run_or_stand_in();
  } catch (const Error& error) {
    if (!can_fall_back(error)) {
      throw;
    }
    return make_refusal(error);
  }
  return nullptr;
}

bool Launch::can_fall_back(const Error& error) const {
  return !enqueued_ && is_specific_to_device(error.status());
}

void Launch::check_plan(const Plan& plan) const {
  require(constants_offset(desc_.scalars_size) + plan.largest_constants <= PP_MAX_SCALAR_BYTES,
          "the launch's scalars and the constants of plan '", plan.name, "' pass the limit of ",
          PP_MAX_SCALAR_BYTES, " bytes");
  for (size_t i = 0; i < arguments_.size(); ++i) {
    const Argument& argument = arguments_[i];
    const Range touched{argument.touched.begin - argument.view_offset,
                        argument.touched.end - argument.view_offset};
    require(plan.reach[i].empty() || touched.contains(plan.reach[i]), "a copy or fill of plan '",
            plan.name, "' reaches outside what the launch touches of argument ", i);
  }
}

// Needs a started device and the buffers' locks. Returns false if other threads hold the room.
bool Launch::try_run(Device& device, const LoadedPlan& loaded) {
  const std::span<const uint64_t> scratch_sizes = loaded.plan->scratch_sizes;
  if (const size_t count = arguments_.size() + scratch_sizes.size(); slots_.size() != count) {
    slots_ = arena_.take<pp_binding>(count);
  }
  choose_queue(device, *loaded.plan);
  const bool is_warm = !is_piece_ && bind_if_ready(device);
  if (is_warm && scratch_sizes.empty()) {
    enqueue(device, loaded, nullptr);
    return true;
  }
  // Beside an allocation or a transfer, an event costs nothing.
  order_.marks_start = order_.marks_start || (!is_warm && order_.is_long);
  for (const Argument& argument : accesses_) {
    if (argument.buffer != nullptr) {
      argument.buffer->check_unmapped(argument.touched, argument.access);
    }
  }
  Residency residency(device, uses_, scratch_sizes, arena_, order_.queue);
  if (is_piece_) {
    residency.hold_only_windows();
  }
  if (!residency.establish()) {
    return false;
  }
  try {
    const uint64_t moved_before = device.statistics().bytes_moved;
    prepare_and_bind(device, residency);
    bytes_moved_ = device.statistics().bytes_moved - moved_before;
    enqueue(device, loaded, &residency);
    for (const BufferUse& use : uses_) {
      if (use.buffer->is_away(device)) {
        use.buffer->return_home();
      }
    }
  } catch (...) {
    for (const BufferUse& use : uses_) {
      use.buffer->forget_visit();
    }
    throw;
  }
  return true;
}

void Launch::choose_queue(Device& device, const Plan& plan) {
  order_ = {.marks_end = is_piece_ && !device.in_place()};
  if (device.in_place()) {
    return;
  }
  add_hazards(device);
  order_.is_long = !is_brief(desc_.work);
  // Effects that the arguments do not show, such as on a library's workspace, stay in order.
  const auto is_output = [](const Argument& argument) { return writes(argument.access); };
  if (std::ranges::any_of(accesses_, is_output) &&
      std::ranges::find(plan.steps, PP_STEP_NATIVE, &Step::kind) == plan.steps.end()) {
    device.queues().choose(order_);
  }
}

void Launch::add_hazards(const Device& device) {
  for (const auto& [buffer, view_offset, touched, access] : accesses_) {
    if (buffer != nullptr) {
      buffer->add_hazards(device, touched, access, order_);
    }
  }
}

void Launch::prepare_and_bind(Device& device, const Residency& residency) {
  for (const auto& [buffer, view_offset, touched, access] : accesses_) {
    if (buffer != nullptr) {
      buffer->prepare(device, touched, access, order_.queue);
    }
  }
  auto slot = slots_.begin();
  for (const auto& [buffer, view_offset, touched, access] : arguments_) {
    *slot++ = buffer != nullptr ? buffer->binding(device, view_offset) : pp_binding{};
  }
  add_hazards(device);  // again, for the transfers and for memory that others have used
  for (const Block& block : residency.scratch()) {
    *slot++ = {block.memory, 0};
    order_.after.add(block.users);
  }
}

bool Launch::bind_if_ready(const Device& device) {
  auto slot = slots_.begin();
  for (const auto& [buffer, view_offset, touched, access] : arguments_) {
    if (buffer != nullptr && !buffer->is_ready(device, touched, access)) {
      return false;
    }
    *slot++ = buffer != nullptr ? buffer->binding(device, view_offset) : pp_binding{};
  }
  return true;
}

void Launch::enqueue(Device& device, const LoadedPlan& loaded, Residency* residency) {
  Observers& observers = kernel_.context().observers();
  if (!observers.wants(desc_)) {
    enqueue_steps(device, loaded, residency);
    return;
  }
  const LaunchFacts facts{kernel_, device, loaded, desc_, bytes_moved_, is_trial_};
  observers.before(facts, receivers_);
  try {
    enqueue_steps(device, loaded, residency);
  } catch (...) {
    observers.after(facts);
    throw;
  }
  observers.after(facts);
}

// The copies at a plan's end that fill a whole buffer from a scratch area. Nothing needs that area
// afterwards, so the buffer can take its memory instead.
std::span<const Step> Launch::find_handovers(const Device& device, const Plan& plan) const {
  const std::span steps = plan.steps;
  size_t count = 0;
  for (; count < steps.size(); ++count) {
    const Step& step = steps[steps.size() - 1 - count];
    if (step.kind != PP_STEP_COPY || step.slots[0] >= arguments_.size() ||
        step.slots[1] < arguments_.size() || step.source_offset != 0) {
      break;
    }
    const auto conflicts = [&](const Step& later) {
      return later.slots[1] == step.slots[1] ||
             arguments_[later.slots[0]].buffer == arguments_[step.slots[0]].buffer;
    };
    const Argument& target = arguments_[step.slots[0]];
    if (target.buffer == nullptr || !writes(target.access) || step.size != target.buffer->size() ||
        !target.buffer->can_change_memory(device) ||
        std::ranges::any_of(steps.last(count), conflicts)) {
      break;
    }
  }
  const bool rotates = count > 0 && std::ranges::count(steps, PP_STEP_REPEAT, &Step::kind) > 0;
  return steps.last(rotates || count == steps.size() ? 0 : count);
}

void Launch::enqueue_steps(Device& device, const LoadedPlan& loaded, Residency* residency) {
  const bool is_measured = !receivers_.all().empty();
  // One who only draws a timeline wants to see launches overlap.
  order_.is_alone = is_measured && ((desc_.flags & PP_LAUNCH_TIMED) != 0 ||
                                    !std::ranges::all_of(receivers_.all(), &Receiver::needs_start));
  const Device::Batch batch(device, order_);
  if (residency != nullptr) {
    residency->commit_scratch(batch.serial());
  }
  const bool is_timed = is_measured && device.timer().begin(batch.queue(), receivers_);
  const uint64_t tick = ++device.statistics().launches;
  PlanRunner runner(device, batch, loaded, desc_, slots_, arena_);
  const auto commit = [&] {
    for (const auto& [buffer, view_offset, touched, access] : accesses_) {
      if (buffer != nullptr && runner.has_enqueued()) {
        buffer->commit(device, touched, access, batch.serial(), tick);
      }
    }
  };
  const std::span<const Step> handovers = residency != nullptr && !is_piece_
                                              ? find_handovers(device, *loaded.plan)
                                              : std::span<const Step>();
  try {
    runner.run(handovers.size());
  } catch (const Error& error) {
    enqueued_ = runner.has_enqueued();
    // What a lost device did in its own memory never happened.
    if (enqueued_ && (device.in_place() || !device.failed())) {
      commit();
      lose_results();
      // Shared memory cannot be marked as lost, so the status must keep a caller from trying again.
      if (error.status() != PP_ERROR_DEVICE && !device.failed() &&
          std::ranges::any_of(accesses_, writes_shared_memory)) {
        fail(PP_ERROR_DATA_LOST, error.what(), "; the launch had begun to write shared memory");
      }
    }
    throw;
  }
  enqueued_ = true;
  for (const Step& step : handovers) {
    arguments_[step.slots[0]].buffer->change_memory(
        device, residency->scratch()[step.slots[1] - arguments_.size()]);
  }
  commit();
  if (is_timed) {
    device.timer().end(batch.queue(), batch.serial(), receivers_);
  }
}

void Launch::lose_results() {
  for (const Argument& argument : accesses_) {
    if (argument.buffer != nullptr && writes(argument.access)) {
      argument.buffer->lose(argument.touched);
    }
  }
}

}  // namespace pp::runtime

#include "kernel/plan.hpp"

#include <cmath>
#include <numeric>

#include "support/sized.hpp"

namespace pp::runtime {
namespace {

// Repeats run by recursion.
constexpr size_t kMaxRepeatDepth = 64;

std::vector<uint32_t> read_slots(const pp_step& given, size_t slot_count) {
  if (given.slots == nullptr && (given.kind == PP_STEP_DISPATCH || given.kind == PP_STEP_NATIVE)) {
    std::vector<uint32_t> all(slot_count);
    std::iota(all.begin(), all.end(), 0);
    return all;
  }
  const std::span slots = read_array(given.slots, given.slot_count, "slots");
  for (const uint32_t slot : slots) {
    require(slot < slot_count, "it names slot ", slot, ", but there are only ", slot_count);
  }
  return {slots.begin(), slots.end()};
}

void read_dispatch(const pp_step& given, const Context& context, const std::string& dialect,
                   Step& step) {
  require(given.program != nullptr && given.entry != nullptr, "it needs a program and an entry");
  step.program = Ref(*static_cast<Program*>(given.program));
  step.entry = given.entry;
  require(&step.program->context() == &context, "its program belongs to another context");
  require(step.program->dialect() == dialect, "its program is in the dialect '",
          step.program->dialect(), "', not '", dialect, "'");
  step.covers_extent = (given.groups[0] | given.groups[1] | given.groups[2]) == 0;
  for (size_t d = 0; d < 3; ++d) {
    step.group_size[d] = dialect == PP_DIALECT_C ? 1 : std::max(given.group_size[d], 1U);
    step.groups[d] = std::max<uint64_t>(given.groups[d], 1);
  }
}

Step read_step(const pp_step& given, const Context& context, const Plan& plan) {
  Step step{.kind = given.kind,
            .slots = read_slots(given, plan.reach.size()),
            .size = given.size,
            .destination_offset = given.destination_offset,
            .source_offset = given.source_offset,
            .fill_byte = given.fill_byte,
            .repeats = given.repeats,
            .step_count = given.step_count,
            .native = given.native,
            .user = given.user};
  const std::span constants =
      read_array(static_cast<const char*>(given.constants), given.constants_size, "constants");
  step.constants.assign(constants.begin(), constants.end());
  switch (step.kind) {
  case PP_STEP_DISPATCH:
    read_dispatch(given, context, plan.dialect, step);
    break;
  case PP_STEP_COPY:
    require(step.slots.size() == 2, "a copy needs two slots");
    break;
  case PP_STEP_FILL:
    require(step.slots.size() == 1, "a fill needs one slot");
    break;
  case PP_STEP_REPEAT:
    break;
  case PP_STEP_NATIVE:
    require(step.native != nullptr, "it needs a function to call");
    break;
  default:
    fail(PP_ERROR_INVALID_ARGUMENT, step.kind, " is not a PP_STEP_* value");
  }
  return step;
}

void check_nesting(std::span<const Step> steps, size_t depth) {
  require(depth <= kMaxRepeatDepth, "repeats are nested more than ", kMaxRepeatDepth, " deep");
  for (size_t i = 0; i < steps.size(); ++i) {
    if (steps[i].kind == PP_STEP_REPEAT) {
      require(steps[i].step_count < steps.size() - i, "a repeat of ", steps[i].step_count,
              " steps passes the end of what holds it");
      check_nesting(steps.subspan(i + 1, steps[i].step_count), depth + 1);
      i += steps[i].step_count;
    }
  }
}

void add_reach(const Step& step, std::vector<Range>& reach) {
  const auto add = [&](uint32_t slot, uint64_t offset) {
    require(offset + step.size >= offset, "its offset and size overflow");
    reach[slot] = hull(reach[slot], {offset, offset + step.size});
  };
  if (step.kind == PP_STEP_COPY || step.kind == PP_STEP_FILL) {
    add(step.slots[0], step.destination_offset);
  }
  if (step.kind == PP_STEP_COPY) {
    add(step.slots[1], step.source_offset);
  }
}

// Memory that rotates can turn up in any of the slots that it rotates among.
void spread_reach(const std::vector<Step>& steps, std::vector<Range>& reach) {
  for (std::vector<Range> before; before != reach;) {
    before = reach;
    for (const Step& step : steps) {
      for (size_t i = 0; step.kind == PP_STEP_REPEAT && i < step.slots.size(); ++i) {
        Range& next = reach[step.slots[(i + 1) % step.slots.size()]];
        next = hull(next, reach[step.slots[i]]);
      }
    }
  }
}

double count_lanes(const Step& step) {
  if (step.kind != PP_STEP_DISPATCH) {
    return 0;
  }
  double lanes = step.covers_extent ? HUGE_VAL : 1;
  for (size_t d = 0; d < 3; ++d) {
    lanes *= static_cast<double>(std::max<uint64_t>(step.groups[d], 1)) * step.group_size[d];
  }
  return lanes;
}

}  // namespace

Plan::Plan(const Context& context, size_t parameter_count, const pp_plan& desc)
    : name(or_empty(desc.name)), dialect(or_empty(desc.dialect)), flags(desc.flags) {
  require(!dialect.empty(), "plan '", name, "' needs a dialect");
  const std::span scratch = read_array(desc.scratch_sizes, desc.scratch_count, "scratch sizes");
  scratch_sizes.assign(scratch.begin(), scratch.end());
  reach.resize(parameter_count + scratch_sizes.size());

  const auto* given = reinterpret_cast<const std::byte*>(desc.steps);
  require(given != nullptr || desc.step_count == 0, "the steps of plan '", name, "' are NULL");
  for (size_t i = 0; i < desc.step_count; ++i) {
    try {
      const auto* step = reinterpret_cast<const pp_step*>(given + i * desc.steps->struct_size);
      steps.push_back(read_step(read_sized(step, "step"), context, *this));
      add_reach(steps.back(), reach);
    } catch (const Error& error) {
      fail(error.status(), "step ", i, " of plan '", name, "': ", error.what());
    }
    largest_constants = std::max(largest_constants, steps.back().constants.size());
    most_bindings = std::max(most_bindings, steps.back().slots.size());
  }
  check_nesting(steps, 0);
  spread_reach(steps, reach);
  for (size_t i = 0; i < scratch_sizes.size(); ++i) {
    const Range reached = reach[parameter_count + i];
    require(reached.empty() || reached.end <= scratch_sizes[i], "a copy or fill of plan '", name,
            "' passes the end of scratch area ", i);
  }
}

void Plan::check_limits(const Device& device) const {
  const auto check = [&](const char* capability, double needed) {
    const int64_t limit = device.record().capability(capability);
    if (limit > 0 && needed > static_cast<double>(limit)) {
      fail(PP_ERROR_UNSUPPORTED, "plan '", name, "' needs ", capability, " ",
           static_cast<uint64_t>(std::min(needed, 1e19)), ", and the device has ", limit);
    }
  };
  for (const Step& step : steps) {
    if (step.kind != PP_STEP_DISPATCH) {
      continue;
    }
    check(PP_CAP_MAX_BINDINGS, static_cast<double>(step.slots.size()));
    check(PP_CAP_MAX_GROUP_SIZE,
          1.0 * step.group_size[0] * step.group_size[1] * step.group_size[2]);
    const std::string& target = step.program->binary_target();
    if (target.empty() && !device.record().no_compiler.empty()) {
      fail(PP_ERROR_UNSUPPORTED, device.record().no_compiler);
    }
    if (!target.empty() && std::ranges::count(device.record().binary_targets, target) == 0) {
      fail(PP_ERROR_UNSUPPORTED, "plan '", name, "' holds a binary for ", target,
           ", and the device is ", device.record().target);
    }
  }
}

LoadedPlan::LoadedPlan(std::shared_ptr<const Plan> source, Device& device)
    : plan(std::move(source)) {
  device.start();
  const pp_plugin& plugin = device.plugin();
  for (const Step& step : plan->steps) {
    if (step.kind == PP_STEP_NATIVE &&
        (plugin.queue_native == nullptr || plugin.memory_native == nullptr)) {
      fail(PP_ERROR_UNSUPPORTED, "its plugin cannot run the native steps of plan '", plan->name,
           "'");
    }
    functions.push_back(step.kind == PP_STEP_DISPATCH ? step.program->function(device, step.entry)
                                                      : nullptr);
  }
  const auto main = std::ranges::max_element(plan->steps, {}, count_lanes);
  if (plugin.function_describe != nullptr && main != plan->steps.end() &&
      main->kind == PP_STEP_DISPATCH) {
    const auto [x, y, z] = main->group_size;
    pp_resources described{sizeof described};
    if (plugin.function_describe(functions[main - plan->steps.begin()], x * y * z, &described) ==
        PP_OK) {
      resources = described;
    }
  }
}

}  // namespace pp::runtime

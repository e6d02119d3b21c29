#include "exec/device_code.hpp"

#include <algorithm>
#include <span>

#include "schedule/rivals.hpp"

namespace pp::compiler {
namespace {

// A plan's slots are the launch's bindings, the temporaries that its legs share, then scratch.
std::vector<uint32_t> find_slots(const Nest& nest, const DeviceCode& code, size_t temporaries) {
  const auto results = static_cast<uint32_t>(nest.results_binding - temporaries);
  std::vector<uint32_t> slots;
  // Exact code keeps the nest's bindings, one of which the views of an array share.
  if (code.binds_each_pointer && nest.is_cautious) {
    for (int i = 0; i < nest.pointer_count(); i++) {
      slots.push_back(nest.arrays[i].binding);
    }
  } else {
    for (uint32_t binding = 0; binding < results + temporaries; binding++) {
      slots.push_back(binding < results ? binding : binding + 1);
    }
  }
  slots.push_back(results);
  for (uint32_t i = 1; i <= code.recipe.scratch_bytes.size(); i++) {
    slots.push_back(nest.results_binding + i);
  }
  return slots;
}

std::vector<uint64_t> evaluate_each(const std::vector<Formula>& formulas,
                                    const NamedValues& values) {
  static_assert(sizeof(uint64_t) == kScalarSlot);
  std::vector<uint64_t> results;
  for (const Formula& formula : formulas) {
    results.push_back(evaluate_formula(formula, values).u);
  }
  return results;
}

}  // namespace

const char* const kGenerator = "perfport-compiler " PP_VERSION;

Target target_of(const pp_device_info& device) {
  const std::span capabilities(device.capabilities, device.capability_count);
  auto capability = [&](std::string_view name, int64_t least) {
    const auto found = std::ranges::find(capabilities, name, &pp_capability::name);
    return found == capabilities.end() ? least : std::max(found->value, least);
  };
  const Dialect* dialect = find_dialect(device.dialect);
  if (dialect == nullptr) {
    throw Error(PP_ERROR_UNSUPPORTED,
                cat(device.id, " takes '", device.dialect, "', which the compiler cannot write"));
  }
  return {.is_cpu = !dialect->has_groups,
          .compute_units = capability(PP_CAP_COMPUTE_UNITS, 1),
          .lanes_per_unit = capability(PP_CAP_LANES_PER_UNIT, 1),
          .shuffle_width = capability(PP_CAP_SHUFFLE, 0) * capability(PP_CAP_SUBGROUP_WIDTH, 0),
          .max_group_size = capability(PP_CAP_MAX_GROUP_SIZE, 1),
          .shared_bytes = capability(PP_CAP_SHARED_BYTES, 0),
          .cache_bytes = capability(PP_CAP_CACHE_BYTES, 0),
          .near_cache_bytes = capability(PP_CAP_NEAR_CACHE_BYTES, 0),
          .dynamic_shared_bytes = dialect->has_ptx ? capability(PP_CAP_DYNAMIC_SHARED_BYTES, 0) : 0,
          .registers_per_unit = capability(PP_CAP_REGISTERS_PER_UNIT, 0),
          .fetches = dialect->has_ptx && capability(PP_CAP_ASYNC_COPY, 0) != 0,
          .bytes_per_second = static_cast<double>(capability(PP_CAP_BYTES_PER_SECOND, 0)),
          .fp32_per_second = static_cast<double>(capability(PP_CAP_FP32_PER_SECOND, 0)),
          .fp64_per_second = static_cast<double>(capability(PP_CAP_FP64_PER_SECOND, 0))};
}

ProgramHandle make_program(pp_context* context, const char* dialect, const Unit& unit,
                           pp_fp_mode fp) {
  const std::string source = unit.text();
  const pp_program_desc desc{.struct_size = sizeof desc,
                             .dialect = dialect,
                             .code = source.c_str(),
                             .flags = fp == PP_FP_EXACT ? uint32_t{PP_COMPILE_NO_FUSING} : 0,
                             .generator = kGenerator};
  pp_program* program = nullptr;
  check(pp_program_create(context, &desc, &program));
  return ProgramHandle(program);
}

ProgramHandle print_program(pp_context* context, pp_device* device, const std::string& name,
                            const Schedule& schedule, pp_fp_mode fp, bool is_rival) {
  const pp_device_info info = describe_device(device);
  if (is_rival && !fits(schedule, target_of(info))) {
    return nullptr;
  }
  Unit unit(*find_dialect(info.dialect));
  try {
    unit.add(name, schedule);
  } catch (const Error& error) {
    if (is_rival && error.status() == PP_ERROR_UNSUPPORTED) {
      return nullptr;
    }
    throw;
  }
  return make_program(context, info.dialect, unit, fp);
}

Draft draft_plan(const Course& course, const std::vector<DeviceCode>& legs) {
  Draft draft{course.name, course.regroups ? uint32_t{PP_PLAN_ROUNDS_DIFFERENTLY} : 0};
  std::vector<uint64_t>& scratch = draft.scratch;
  if (course.arranged != nullptr) {
    scratch = course.arranged->temporary_bytes;
  }
  const size_t temporaries = scratch.size();
  for (size_t leg = 0; leg < legs.size(); leg++) {
    const DeviceCode& code = legs[leg];
    const Situation& situation = course.legs[leg].situation;
    const NamedValues values = prepare_values(code.recipe, situation, code.geometry);
    const std::vector<uint64_t> constants = evaluate_each(code.recipe.constants, values);
    std::vector<uint32_t> slots;
    if (course.arranged != nullptr || code.binds_each_pointer) {
      slots = find_slots(situation.nest, code, temporaries);
    }
    // Legs take turns with the same scratch.
    const std::vector<uint64_t> needed = evaluate_each(code.recipe.scratch_bytes, values);
    scratch.resize(std::max(scratch.size(), temporaries + needed.size()));
    for (size_t i = 0; i < needed.size(); i++) {
      scratch[temporaries + i] = std::max(scratch[temporaries + i], needed[i]);
    }
    for (const Recipe::Dispatch& dispatch : code.recipe.dispatches) {
      if (const uint64_t groups = evaluate_formula(dispatch.groups, values).u; groups > 0) {
        draft.dispatches.push_back(
            {slots, code.program, dispatch.entry, dispatch.group_size, groups, constants});
      }
    }
  }
  return draft;
}

void add_plan(pp_plan_list* plans, const char* dialect, const Draft& draft,
              std::vector<pp_step> steps) {
  for (const auto& [slots, program, entry, group_size, groups, constants] : draft.dispatches) {
    steps.push_back({.struct_size = sizeof(pp_step),
                     .kind = PP_STEP_DISPATCH,
                     .slots = slots.empty() ? nullptr : slots.data(),
                     .slot_count = slots.size(),
                     .program = program,
                     .entry = entry.c_str(),
                     .group_size = {static_cast<uint32_t>(group_size)},
                     .groups = {groups},
                     .constants = constants.data(),
                     .constants_size = constants.size() * kScalarSlot});
  }
  const pp_plan plan{sizeof plan,          draft.name.c_str(), dialect,      draft.scratch.data(),
                     draft.scratch.size(), steps.data(),       steps.size(), draft.flags};
  check(pp_plan_list_add(plans, &plan));
}

}  // namespace pp::compiler

#include "exec/device_code.hpp"

#include <algorithm>
#include <span>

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

void add_plan(pp_plan_list* plans, const char* dialect, const Course& course,
              const std::vector<DeviceCode>& legs) {
  std::vector<uint64_t> scratch;
  if (course.arranged != nullptr) {
    scratch = course.arranged->temporary_bytes;
  }
  const size_t temporaries = scratch.size();
  std::vector<std::vector<uint64_t>> constants(legs.size());
  std::vector<std::vector<uint32_t>> slots(legs.size());
  std::vector<pp_step> steps;
  for (size_t leg = 0; leg < legs.size(); leg++) {
    const DeviceCode& code = legs[leg];
    const Situation& situation = course.legs[leg].situation;
    const NamedValues values = prepare_values(code.recipe, situation, code.geometry);
    constants[leg] = evaluate_each(code.recipe.constants, values);
    if (course.arranged != nullptr || code.binds_each_pointer) {
      slots[leg] = find_slots(situation.nest, code, temporaries);
    }
    // Legs take turns with the same scratch.
    const std::vector<uint64_t> needed = evaluate_each(code.recipe.scratch_bytes, values);
    scratch.resize(std::max(scratch.size(), temporaries + needed.size()));
    for (size_t i = 0; i < needed.size(); i++) {
      scratch[temporaries + i] = std::max(scratch[temporaries + i], needed[i]);
    }
    for (const Recipe::Dispatch& dispatch : code.recipe.dispatches) {
      if (const uint64_t groups = evaluate_formula(dispatch.groups, values).u; groups > 0) {
        steps.push_back({.struct_size = sizeof(pp_step),
                         .kind = PP_STEP_DISPATCH,
                         .slots = slots[leg].empty() ? nullptr : slots[leg].data(),
                         .slot_count = slots[leg].size(),
                         .program = code.program,
                         .entry = dispatch.entry.c_str(),
                         .group_size = {static_cast<uint32_t>(dispatch.group_size)},
                         .groups = {groups},
                         .constants = constants[leg].data(),
                         .constants_size = constants[leg].size() * kScalarSlot});
      }
    }
  }
  const uint32_t flags = course.regroups ? uint32_t{PP_PLAN_ROUNDS_DIFFERENTLY} : 0;
  const pp_plan plan{sizeof plan,    course.name.c_str(), dialect,      scratch.data(),
                     scratch.size(), steps.data(),        steps.size(), flags};
  check(pp_plan_list_add(plans, &plan));
}

}  // namespace pp::compiler

#include "exec/device_code.hpp"

#include <algorithm>
#include <span>

namespace pp::compiler {
namespace {

std::vector<uint32_t> slot_for_each_pointer(const Nest& nest, size_t scratch_count) {
  std::vector<uint32_t> slots;
  for (size_t i = 0; i < nest.arrays.size() - nest.results.size(); i++) {
    slots.push_back(nest.arrays[i].binding);
  }
  for (uint32_t i = 0; i <= scratch_count; i++) {
    slots.push_back(nest.results_binding + i);
  }
  return slots;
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
          .cache_bytes = capability(PP_CAP_CACHE_BYTES, 0)};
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

void add_plan(pp_plan_list* plans, const DeviceCode& code, const Situation& situation,
              const Geometry& geometry) {
  const Recipe& recipe = code.recipe;
  const NamedValues values = prepare_values(recipe, situation, geometry);
  auto evaluate_each = [&](const std::vector<Formula>& formulas) {
    std::vector<uint64_t> results;
    for (const Formula& formula : formulas) {
      results.push_back(evaluate_formula(formula, values).u);
    }
    return results;
  };
  static_assert(sizeof(uint64_t) == kScalarSlot);
  const std::vector<uint64_t> constants = evaluate_each(recipe.constants);
  const std::vector<uint64_t> scratch = evaluate_each(recipe.scratch_bytes);
  const std::vector<uint32_t> slots = code.binds_each_pointer
                                          ? slot_for_each_pointer(situation.nest, scratch.size())
                                          : std::vector<uint32_t>();
  std::vector<pp_step> steps;
  for (const Recipe::Dispatch& dispatch : recipe.dispatches) {
    if (const uint64_t groups = evaluate_formula(dispatch.groups, values).u; groups > 0) {
      steps.push_back({.struct_size = sizeof(pp_step),
                       .kind = PP_STEP_DISPATCH,
                       .slots = slots.empty() ? nullptr : slots.data(),
                       .slot_count = slots.size(),
                       .program = code.program,
                       .entry = dispatch.entry.c_str(),
                       .group_size = {static_cast<uint32_t>(dispatch.group_size)},
                       .groups = {groups},
                       .constants = constants.data(),
                       .constants_size = constants.size() * kScalarSlot});
    }
  }
  const pp_plan plan{sizeof plan,    recipe.name.c_str(), code.dialect, scratch.data(),
                     scratch.size(), steps.data(),        steps.size(), code.flags};
  check(pp_plan_list_add(plans, &plan));
}

}  // namespace pp::compiler

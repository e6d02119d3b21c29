// Between schedules and the core: targets, programs and plans.
#pragma once

#include "emit/unit.hpp"
#include "exec/handles.hpp"
#include "schedule/recipe.hpp"

namespace pp::compiler {

extern const char* const kGenerator;  // this compiler's name and version

Target target_of(const pp_device_info& device);

ProgramHandle make_program(pp_context* context, const char* dialect, const Unit& unit,
                           pp_fp_mode fp);

struct DeviceCode {
  const Recipe& recipe;
  pp_program* program;
  const char* dialect;
  bool binds_each_pointer = false;  // rather than each of the nest's bindings
  uint32_t flags = 0;               // of the plan
};

void add_plan(pp_plan_list* plans, const DeviceCode& code, const Situation& situation,
              const Geometry& geometry);

}  // namespace pp::compiler

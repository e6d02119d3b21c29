// Between schedules and the core: targets, programs and plans.
#pragma once

#include "emit/unit.hpp"
#include "exec/handles.hpp"
#include "restructure/course.hpp"
#include "schedule/recipe.hpp"

namespace pp::compiler {

extern const char* const kGenerator;  // this compiler's name and version

Target target_of(const pp_device_info& device);

ProgramHandle make_program(pp_context* context, const char* dialect, const Unit& unit,
                           pp_fp_mode fp);

// For one leg of a course.
struct DeviceCode {
  const Recipe& recipe;
  pp_program* program;
  Geometry geometry;
  bool binds_each_pointer = false;  // rather than each of the nest's bindings
};

void add_plan(pp_plan_list* plans, const char* dialect, const Course& course,
              const std::vector<DeviceCode>& legs);

}  // namespace pp::compiler

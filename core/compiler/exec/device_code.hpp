// Between schedules and the core: targets, programs and plans.
#pragma once

#include "emit/unit.hpp"
#include "restructure/course.hpp"
#include "schedule/recipe.hpp"
#include "support/handles.hpp"

namespace pp::compiler {

extern const char* const kGenerator;  // this compiler's name and version

// Those that it can write.
inline constexpr const char* kDialects[] = {PP_DIALECT_C, PP_DIALECT_CUDA, PP_DIALECT_HIP,
                                            PP_DIALECT_OPENCL, PP_DIALECT_WGSL};

Target target_of(const pp_device_info& device);

ProgramHandle make_program(pp_context* context, const char* dialect, const Unit& unit,
                           pp_fp_mode fp);

// A program of one schedule. Null for a rival that the device cannot hold, or its dialect express.
ProgramHandle print_program(pp_context* context, pp_device* device, const std::string& name,
                            const Schedule& schedule, pp_fp_mode fp, bool is_rival);

// For one leg of a course.
struct DeviceCode {
  const Recipe& recipe;
  pp_program* program;
  Geometry geometry;
  bool binds_each_pointer = false;  // rather than each of the nest's bindings
};

// A plan that owns its parts.
struct Draft {
  struct Dispatch {
    std::vector<uint32_t> slots;  // empty: all
    pp_program* program;
    std::string entry;
    int group_size;
    uint64_t groups;
    std::vector<uint64_t> constants;
  };

  std::string name;
  uint32_t flags = 0;
  std::vector<uint64_t> scratch;
  std::vector<Dispatch> dispatches;
};

Draft draft_plan(const Course& course, const std::vector<DeviceCode>& legs);

// `steps` come before the draft's dispatches.
void add_plan(pp_plan_list* plans, const char* dialect, const Draft& draft,
              std::vector<pp_step> steps = {});

}  // namespace pp::compiler

// A checked copy of a pp_plan.
#pragma once

#include <array>
#include <memory>
#include <string>
#include <vector>

#include "kernel/program.hpp"

namespace pp::runtime {

struct Step {
  pp_step_kind kind = 0;
  std::vector<uint32_t> slots;

  Ref<Program> program;
  std::string entry;
  std::array<uint32_t, 3> group_size{};
  std::array<uint64_t, 3> groups{};
  bool covers_extent = false;
  std::string constants;

  uint64_t size = 0;
  uint64_t destination_offset = 0;
  uint64_t source_offset = 0;
  uint8_t fill_byte = 0;

  uint64_t repeats = 0;
  size_t step_count = 0;

  pp_native_fn native = nullptr;
  void* user = nullptr;
};

struct Plan {
  Plan(const Context& context, size_t parameter_count, const pp_plan& desc);

  // Throws PP_ERROR_UNSUPPORTED if the plan passes one of the device's limits.
  void check_limits(const Device& device) const;

  std::string name;
  std::string dialect;
  uint32_t flags;
  std::vector<uint64_t> scratch_sizes;
  std::vector<Step> steps;
  // By slot, the bytes that copies and fills may reach, for checking before anything runs.
  std::vector<Range> reach;
  size_t largest_constants = 0;
  size_t most_bindings = 0;  // of any step
};

using Plans = std::vector<std::shared_ptr<const Plan>>;

// A plan with its code loaded on one device.
struct LoadedPlan {
  LoadedPlan(std::shared_ptr<const Plan> source, Device& device);

  std::shared_ptr<const Plan> plan;
  std::vector<pp_backend_function*> functions;  // by step
  pp_resources resources{sizeof resources};     // of the dispatch with the most lanes
};

}  // namespace pp::runtime

struct pp_plan_list {
  const pp::runtime::Context& context;
  size_t parameter_count;
  pp::runtime::Plans plans;
};

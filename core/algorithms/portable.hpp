// The variant that runs on every plugin. Its launches' scalars are the task's, each in a slot.
#pragma once

#include "exec/device_code.hpp"
#include "task.hpp"

namespace pp::algorithms {

constexpr std::string_view kPortable = "portable";

// Serves the tasks of one kernel, from any thread.
class Portable {
 public:
  virtual ~Portable() = default;

  virtual void provide(const Task& task, pp_device* device, pp_plan_list* plans) = 0;

  // Other plans than that, or only the one that is `wanted`.
  virtual void propose(const Task& /*task*/, pp_device* /*device*/, std::string_view /*wanted*/,
                       pp_plan_list* /*plans*/) {}
};

// Scans, sorts and what is built on them, which are written for groups of lanes.
bool needs_groups(const Task& task);
std::unique_ptr<Portable> make_group_variant(pp_context* context);

// The others, which are plain loops.
std::unique_ptr<Portable> make_loop_variant(pp_context* context);

}  // namespace pp::algorithms

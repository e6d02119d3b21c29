// From C that is written for a group of lanes, as kernels/group.c describes, to device-level IR.
#pragma once

#include "schedule/schedule.hpp"
#include "task.hpp"

namespace pp::algorithms {

struct GroupStage {
  Schedule schedule;                 // of one stage
  std::vector<std::string> arrays;   // by binding
  std::vector<std::string> numbers;  // the constants that follow the task's scalars
};

GroupStage make_group_stage(Function function, const Task& task, int lanes);

}  // namespace pp::algorithms

// The cases of the launch suite that need a process and a cache of their own. ppbench runs itself
// with `--child JOB`, and reads one figure from the child's output.
#pragma once

#include <string>

#include "suites/suite.hpp"

namespace pp::bench {

void measure_first_call(const Run& run, const Device& device);
void measure_small_job(const Run& run);
void measure_memory(const Run& run, const Device& device);

// The child's side.
double run_child_job(const std::string& job, const Device& device, const Settings& settings);

}  // namespace pp::bench

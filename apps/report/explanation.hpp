// A report as text, which is what --explain prints.
#pragma once

#include <perfport/compiler.h>

#include <string>
#include <vector>

namespace pp::apps {

// One loop on one device.
struct Visit {
  pp_loop_report loop;
  std::vector<pp_candidate> candidates;
};

// They point into the report.
std::vector<Visit> read_visits(const pp_report* report);

// "memory", "fp32", "fp64" or "launch"; "" for none.
const char* ceiling_name(pp_ceiling ceiling);

// A paragraph for each loop, however many devices it visited.
std::string format_explanation(const std::vector<Visit>& visits);

}  // namespace pp::apps

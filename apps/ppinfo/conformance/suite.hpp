// Runs the conformance checks on one device.
#pragma once

#include <functional>

#include "ppinfo/conformance/worker.hpp"

namespace pp::conformance {

struct Outcome {
  Check check;
  Verdict verdict;
  std::string detail;              // what was found, or why it was skipped
  std::vector<std::string> debug;  // after a crash or hang: the command that runs it in one process
};

// The checks whose names match a shell pattern of `only`, if it has any, and none of `except`.
// Throws if a pattern matches no check, or none is left.
std::vector<Check> select_checks(const std::vector<std::string>& only,
                                 const std::vector<std::string>& except);

// Calls `report` as each check ends, and after each group for how its process exited. The checks
// go on after a crash, and are skipped after a hang.
void run_checks(const Subject& subject, std::span<const Check> checks,
                std::chrono::seconds deadline, const std::function<void(const Outcome&)>& report);

}  // namespace pp::conformance

// What --test and --bench found on one device.
#pragma once

#include <algorithm>

#include "ppinfo/bench/bench.hpp"
#include "ppinfo/conformance/suite.hpp"

namespace pp::apps {

struct TestResult {
  pp_device_info route;
  std::string note;  // why the checks that need a kernel are skipped; empty if they run
  std::vector<conformance::Outcome> outcomes;

  size_t count(conformance::Verdict verdict) const {
    return std::ranges::count(outcomes, verdict, &conformance::Outcome::verdict);
  }
};

struct BenchResult {
  pp_device_info route;
  std::vector<Measurement> measurements;
  std::string error;  // why it has none
  std::string remedy;
};

}  // namespace pp::apps

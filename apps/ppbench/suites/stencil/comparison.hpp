// Runs all the sides of one case on one piece of hardware.
#pragma once

#include <deque>
#include <map>
#include <optional>
#include <string>
#include <vector>

#include "suites/stencil/builds.hpp"
#include "suites/stencil/our_side.hpp"
#include "suites/stencil/python_side.hpp"

namespace pp::bench::stencil {

struct Outcome {
  std::string description;
  Measurement seconds;  // Of one call.
};

struct OurOutcome {
  Device device;
  Form form;
  Outcome tuned;
  std::optional<Outcome> untuned;
  std::optional<Tuning> tuning;
};

struct Outcomes {
  std::deque<OurOutcome> ours;
  std::optional<Outcome> roof;
  std::optional<Outcome> tuned_cuda;
  std::optional<Outcome> gcc;
  std::map<std::string, Outcome> packages;
};

// What lasts from case to case.
struct Workshop {
  Builds builds;
  Python& python;
  HostBlocks inputs;
  Checker::Memory checker;
  std::map<std::string, BufferPool> pools;  // By device, since data would travel between routes.
};

inline double tune_seconds_of(const Run& run) {
  return run.settings.tune_seconds.value_or(90);
}

// The devices are routes to the same hardware. A side's failure is in its outcome.
Outcomes compare(const Run& run, const Case& job, const std::vector<Device>& devices,
                 Workshop& workshop);

}  // namespace pp::bench::stencil

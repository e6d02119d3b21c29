// Contexts that share compiled code and nothing else, so that no side learns from another.
#pragma once

#include <atomic>
#include <filesystem>
#include <string>
#include <vector>

#include "harness/function.hpp"
#include "harness/system.hpp"
#include "suites/placement/problems.hpp"
#include "suites/suite.hpp"

namespace pp::bench {

pp_statistics statistics_of(pp_context* context);

// Calls `call` until tuning has nothing left to try, as `pprun --tune` does.
void tune_ahead(pp_context* context, const std::function<void()>& call);

// Runs a function once on zeros, which compiles and loads its code for the device.
void rehearse(pp_context* context, const Function& function, const std::string& device,
              const PlacementProblem& problem);

class Lab {
 public:
  using Folder = std::filesystem::path;

  // Starts every driver, and keeps it started.
  explicit Lab(const Run& run);

  // Every route of the plugins that --device names, or else of all.
  const std::vector<Device>& devices() const { return devices_; }

  // A cache that holds the machine's probes and calibration, or else what `original` holds.
  Folder new_cache(const Folder& original = {}) const;

  // Fills in the mask, and whatever the environment must not decide.
  apps::Context open(const Folder& cache, pp_context_desc desc) const;

  // Puts a subject's code for every device and size into a cache, and no history.
  void compile(const Subject& subject, long most_elements, const Folder& cache) const;

 private:
  TemporaryDirectory root_;
  std::string mask_;
  apps::Context keeper_;
  std::vector<Device> devices_;
  mutable std::atomic<int> caches_ = 0;
};

}  // namespace pp::bench

// The vendors' libraries, called directly.
#pragma once

#include <future>
#include <map>
#include <optional>

#include "baselines/openblas.hpp"
#include "harness/system.hpp"
#include "suites/algorithms/workspace.hpp"

namespace pp::bench::algorithms {

// Those of one card, or of the CPU.
class Baselines {
 public:
  Baselines(std::optional<int> cuda_ordinal, std::string openblas_path)
      : cuda_ordinal_(cuda_ordinal), openblas_path_(std::move(openblas_path)) {}

  // Compiles what these need, on every core. A failure is kept for the cases that it affects.
  void build(const std::vector<Case>& cases);

  // Why this machine cannot run the case's baseline, or nothing.
  std::optional<std::string> find_lack(const Case& problem);

  std::string name(const Case& problem) const;

  // Runs it once, for the workspace's expected results. The function then takes a sample.
  std::function<double()> start(const Case& problem, const Workspace& workspace) const;

 private:
  const Origin& origin(const Case& problem) const {
    return cuda_ordinal_ ? problem.on_card : problem.on_cpu;
  }

  std::optional<int> cuda_ordinal_;
  std::string openblas_path_;
  std::optional<OpenBlas> openblas_;
  std::map<std::string, std::shared_future<Library>> libraries_;
};

}  // namespace pp::bench::algorithms

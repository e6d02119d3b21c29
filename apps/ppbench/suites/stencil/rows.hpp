// What each outcome is compared with, and the targets.
#pragma once

#include <map>
#include <string>
#include <vector>

#include "suites/stencil/comparison.hpp"

namespace pp::bench::stencil {

// The rows of one piece of hardware.
class Rows {
 public:
  explicit Rows(const Run& run) : run_(run) {}

  void add(const Case& job, const Outcomes& outcomes);
  // Of the one-step cases, for each form. A mean that lacks a case is not judged.
  void add_means() const;

 private:
  struct Series {
    bool is_judged = false;
    std::vector<Row> rows;
  };

  void add_speeds(const Case& job, const Outcomes& outcomes, const OurOutcome& ours);
  void add_tuned_cuda(const Case& job, const Outcomes& outcomes) const;
  void add_tuning(const Case& job, const Outcomes& outcomes, const Device& device) const;

  const Run& run_;
  std::map<std::string, Series> one_step_;
};

}  // namespace pp::bench::stencil

// A case's arrays, and the results that they must end with.
#pragma once

#include <map>
#include <span>

#include "harness/function.hpp"
#include "suites/algorithms/cases.hpp"

namespace pp::bench::algorithms {

// Serves one case after another on one device.
class Workspace {
 public:
  explicit Workspace(const Device& device);

  // Buffers of the last case are used again, since fresh gigabytes take long to touch.
  void start(const Case& problem);

  const pp_value* values() const { return values_.data(); }
  pp_view array(std::size_t i) const { return values_[i].as.buffer; }
  // What an input, or an array that is changed in place, holds at the start.
  pp_view original(std::size_t i) const { return originals_[i]; }
  // For the baseline to fill.
  pp_view expected(std::size_t i) const { return expected_[i]; }

  // These work on the device, and wait for it.
  void restore() const;
  void poison_outputs() const;

  void check_results() const;

 private:
  Device device_;
  Function restore_;
  Function poison_;
  std::multimap<std::size_t, apps::Buffer> buffers_;  // by size
  const Case* case_ = nullptr;
  std::vector<pp_value> values_;
  std::vector<pp_view> originals_;
  std::vector<pp_view> expected_;
};

}  // namespace pp::bench::algorithms

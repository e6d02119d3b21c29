// The baselines that are Python scripts. Each runs in a process of its own, which takes its turns
// with the other sides.
#pragma once

#include <map>
#include <memory>
#include <string>
#include <vector>

#include "suites/stencil/side.hpp"

namespace pp::bench::stencil {

class Python {
 public:
  explicit Python(const Run& run);

  // The packages that a case is compared with there. One that is missing gets a note, once.
  std::vector<std::string> packages_for(const Case& job, const Device& device);

  std::unique_ptr<Side> side(const std::string& package, const Case& job, const Inputs& inputs,
                             const Device& device) const;

 private:
  bool is_installed(const std::string& package) const;

  const Run& run_;
  std::string interpreter_;
  std::map<std::string, bool> installed_;
};

}  // namespace pp::bench::stencil

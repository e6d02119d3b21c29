// Runs the build's ppinfo with --json, and reads its answer.
#pragma once

#include <map>
#include <string>
#include <vector>

#include "support/process.hpp"

namespace pp::conformance {

struct PpinfoRun : test::ProcessResult {
  // `launcher` comes before the program.
  explicit PpinfoRun(const std::vector<std::string>& arguments,
                     std::vector<std::string> launcher = {});

  // The JSON value at a pointer, such as "/devices/0/id": a string as it is, and others as JSON.
  std::string at(const std::string& pointer) const;

  // The details of the first device's checks that have this result, by name.
  std::map<std::string, std::string> checks(const std::string& result) const;
};

}  // namespace pp::conformance

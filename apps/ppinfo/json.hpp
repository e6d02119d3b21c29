// ppinfo's output for programs.
#pragma once

#include "ppinfo/inventory.hpp"
#include "ppinfo/results.hpp"

namespace pp::apps {

std::string as_json(const Inventory& inventory);
std::string as_json(const std::vector<TestResult>& results);
std::string as_json(const std::vector<BenchResult>& results);

}  // namespace pp::apps

// ppinfo's output for people.
#pragma once

#include "ppinfo/inventory.hpp"
#include "ppinfo/results.hpp"

namespace pp::apps {

std::string as_text(const Inventory& inventory);

// A device's results are its heading, then each outcome and their summary, or its measurements.
std::string heading(const pp_device_info& route);
std::string as_text(const conformance::Outcome& outcome);
std::string summary(const TestResult& result);
std::string as_text(const BenchResult& result);

}  // namespace pp::apps

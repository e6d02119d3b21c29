// What a device reaches through the core, to set beside its plugin's estimates.
#pragma once

#include <string>
#include <vector>

namespace pp::apps {

struct Measurement {
  const char* name;
  const char* unit;  // "B/s", "op/s" or "s"
  double value = 0;
  double estimate = 0;  // the plugin's; 0 if it gives none
  std::string absent;   // why there is nothing to measure
};

// Throws if the device fails, or gives a wrong result.
std::vector<Measurement> measure_device(const std::string& id);

}  // namespace pp::apps

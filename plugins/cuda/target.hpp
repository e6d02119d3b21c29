// Compute capabilities, as numbers: 90 is "sm_90".
#pragma once

#include <perfport/sdk/backend.hpp>

namespace pp::cuda {

int parse_target(const std::string& target);
std::string target_name(int sm);

// The other targets whose cubins a card loads, best first.
std::vector<std::string> binary_targets(int sm);

// What differs between cards, of the things that shape generated code.
struct Geometry {
  int compute_units;
  int lanes_per_unit;
  int64_t cache_bytes;
  int64_t dynamic_shared_bytes = 0;
};

// With the abilities and limits that every card has.
sdk::Description describe_card(int sm, const Geometry& geometry);

sdk::Description describe_target(const std::string& target);

}  // namespace pp::cuda

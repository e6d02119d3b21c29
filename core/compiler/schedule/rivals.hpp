// The choices that tuning tries against the usual one.
#pragma once

#include <string_view>

#include "schedule/schedule.hpp"

namespace pp::compiler {

struct Rival {
  std::string name;  // the same in every run, and unique among a situation's rivals
  Decision decision;
  bool regroups = false;  // a floating reduction, which then rounds differently
};

// Likeliest first, or only the one that is `wanted`. Under PP_FP_EXACT, none regroups.
std::vector<Rival> list_rivals(const Situation& situation, std::string_view wanted = {});

// Whether the device's shared memory holds it, with room for what a compiler adds.
bool fits(const Schedule& schedule, const Target& target);

}  // namespace pp::compiler

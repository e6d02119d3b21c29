// Whether a fused loop may, and should, stand in for its members with one call's arguments.
#pragma once

#include <functional>

#include "analysis/facts.hpp"

namespace pp::compiler {

struct Analysed {
  const Nest& nest;
  const Arguments& arguments;
  const Facts& facts;
};

// These two give the reason why not, or nothing. The first takes the trip counts to be equal.
std::string find_fusion_obstacle(const Loop& fused, const Analysed& analysed);
std::string find_fusion_loss(const Analysed& fused, const std::vector<Analysed>& members);

// Of a fused nest: its arrays, its results and its scratch areas.
int64_t count_bindings(const Nest& nest, bool binds_each_pointer);

// The greatest count of members, up to `most`, that `fuses` accepts; 1 if it accepts none. A
// refusal is taken to hold for greater counts too.
int find_longest_group(int most, const std::function<bool(int)>& fuses);

// The fused loops that typical arguments would give, with their numbers.
std::vector<std::pair<int, Loop>> foresee_fused_loops(const Program& program);

std::string not_fused_text(const Loop& previous, std::string_view reason);

}  // namespace pp::compiler

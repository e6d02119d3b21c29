#include "analysis/doubts.hpp"

namespace pp::compiler {

Doubts find_doubts(const Nest& exact, const Facts& facts, const Nest& cautious) {
  Doubts doubts{.about_indices = needs_checks(facts)};
  // The two may number their loops differently. The outer one is parallel, or none is.
  for (int loop = 1; loop < std::ssize(cautious.loops); loop++) {
    const Position& position = cautious.loops[loop].position;
    for (size_t other = 1; other < exact.loops.size(); other++) {
      const Position& known = exact.loops[other].position;
      if (!facts.loops[other].is_parallel && known.line == position.line &&
          known.column == position.column) {
        doubts.serial_loops.push_back(loop);
      }
    }
  }
  return doubts;
}

void apply_doubts(const Doubts& doubts, Facts& facts) {
  for (AccessFacts& access : facts.accesses) {
    if (doubts.about_indices && access.safety == Safety::Trusted) {
      access.safety = Safety::Checked;
    }
  }
  for (const int loop : doubts.serial_loops) {
    facts.loops[loop].is_parallel = false;
  }
}

}  // namespace pp::compiler

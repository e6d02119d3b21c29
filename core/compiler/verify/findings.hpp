// What verification says when it finds something.
#pragma once

#include "verify/compare.hpp"

namespace pp::compiler::checking {

// Which of a loop's launches it was.
struct Occasion {
  uint64_t launch = 0;
  std::vector<std::pair<Variable, Scalar>> counters;  // of the host's loops
};

Error fault_error(const Fault& fault, const Occasion& occasion);
Error race_error(const Stmt& loop, const Sighting& earlier, const Sighting& later,
                 const Occasion& occasion);
std::string explain_benign(const Sighting& earlier, const Sighting& later);
std::string explain_accumulation(const Sighting& earlier, const Sighting& later);
std::string explain_overlap(const Sighting& earlier, const Sighting& later);

// `store` has no site unless the reference wrote the element. `company` is the whole stretch.
Error difference_error(const Difference& difference, uint64_t count, const Sighting& store,
                       const Position& loop, const std::vector<Position>& company,
                       const std::string& device, const Occasion& occasion);

}  // namespace pp::compiler::checking

// A call's checkpoint and ranks, checked.
#pragma once

#include <perfport/ranks.h>

namespace pp::compiler {

struct Job {
  pp_checkpoint checkpoint{};  // with no path if there is none
  const pp_ranks* ranks = nullptr;
  const uint64_t* const* cuts = nullptr;
  uint64_t source = 0;  // a digest of the module's
};

}  // namespace pp::compiler

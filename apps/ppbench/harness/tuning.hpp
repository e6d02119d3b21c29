// Steers tuning, and tells what it and the compiler chose.
#pragma once

#include <string>
#include <vector>

#include "common/handles.hpp"

namespace pp::bench {

// Sets how a context tunes while this lives.
class TuningMode {
 public:
  TuningMode(pp_context* context, pp_tuning mode);
  TuningMode(const TuningMode&) = delete;
  TuningMode& operator=(const TuningMode&) = delete;
  ~TuningMode() { pp_context_set_tuning(context_, previous_); }

 private:
  pp_context* context_;
  pp_tuning previous_ = 0;
};

// A table of variants for each live kernel that has been tuned.
std::vector<std::string> describe_variants(pp_context* context);

// Each loop's time, schedule and notes.
std::string describe_loops(const pp_report* report);

}  // namespace pp::bench

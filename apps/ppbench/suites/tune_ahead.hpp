// Tuning a side before it is measured.
#pragma once

#include "harness/tuning.hpp"
#include "suites/suite.hpp"

namespace pp::bench {

struct Tuned {
  double seconds = 0;
  bool is_finished = false;
};

// Makes calls until no trial is left, or they have taken `most_seconds` by `time_call`. The first
// `free_calls`, which compile and move the data, do not count.
template <typename TimeCall>
Tuned tune_ahead(pp_context* context, double most_seconds, int free_calls,
                 const TimeCall& time_call) {
  const TuningMode ahead(context, PP_TUNING_AHEAD);
  for (int call = 0; call < free_calls; ++call) {
    time_call();
  }
  Tuned tuned;
  while (!tuned.is_finished && tuned.seconds < most_seconds && !is_cut_short) {
    tuned.seconds += time_call();
    tuned.is_finished =
        apps::query<pp_statistics>(pp_context_get_statistics, context).trials_left == 0;
  }
  return tuned;
}

}  // namespace pp::bench

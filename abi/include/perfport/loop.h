/* Many launches in one call: a time loop, for less than its launches would cost one by one.
 * core.h's rules hold. Part of libperfport.
 */
#ifndef PERFPORT_LOOP_H
#define PERFPORT_LOOP_H

#include <perfport/core.h>

#ifdef __cplusplus
extern "C" {
#endif

/* One of the launches of a round. */
typedef struct pp_loop_step {
  pp_kernel* kernel;
  const pp_launch_desc* launch;
} pp_loop_step;

typedef struct pp_loop_desc {
  size_t struct_size;
  /* One round, of one context's kernels. A loop that swaps two arrays has two trips in a round. */
  const pp_loop_step* steps;
  size_t step_count;
  /* In all: launch k is steps[k % step_count], so the last round may be cut short. */
  uint64_t launch_count;
  /* For scalars that change: those of every launch in turn, each of its step's `scalars_size`, with
   * no padding. NULL: each launch takes its step's own. */
  const void* scalars;
  /* What each round takes off the steps' `trip_count`. 0 means 1. A step's `trip_count` is taken to
   * be at least the trips of this call. */
  double trips_per_round;

  /* Optional. Says that `count` more launches of a step were enqueued on `device`, soon after they
   * were and with no lock held. Every launch is reported, also before a failure. Any status but
   * PP_OK, given with pp_fail, ends the loop with that status. It may set or clear a step's
   * `explain` and `explain_user`, for its later launches. */
  pp_status (*launched)(void* user, size_t step, pp_device* device, uint64_t count);
  void* user;
} pp_loop_desc;

/* Has the effect of calling pp_launch for each launch in turn, until one fails. Rounds that run on
 * one device are replayed: as a graph where its plugin has them, and in any case without being
 * placed and checked again. A step's `explain` is called only for the launches that are placed. */
PP_API pp_status pp_launch_loop(const pp_loop_desc* loop);

#ifdef __cplusplus
}
#endif

#endif

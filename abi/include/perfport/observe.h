/* Watching a context: what a profiler needs to draw a timeline. Part of libperfport; core.h's
 * rules on errors and threads hold here too. */
#ifndef PERFPORT_OBSERVE_H
#define PERFPORT_OBSERVE_H

#include <perfport/core.h>

#ifdef __cplusplus
extern "C" {
#endif

typedef struct pp_subscription pp_subscription;

/* Bits, so that a subscriber can name several. */
typedef uint32_t pp_event_kind;
enum {
  /* Timed by the device, and delivered after it has run: at the latest by pp_context_finish. Named
   * after the kernel. Launches of one queue arrive in order, and do not overlap. */
  PP_EVENT_LAUNCH = 1,

  /* Timed by the host, and delivered at their end, on the thread that did them. */
  PP_EVENT_UPLOAD = 2,
  PP_EVENT_DOWNLOAD = 4,
  PP_EVENT_EVICTION = 8,
  PP_EVENT_COMPILE = 16, /* named after the target */
  PP_EVENT_STARTUP = 32, /* of a device's driver */
  PP_EVENT_RANGE = 64,

  /* For profilers that keep their own time: the thread is about to enqueue a launch or has begun a
   * range, and then has done or ended it. They nest, and have no duration. A stretch of launches
   * that pp_launch_loop replays gives one pair, named "replay", with a device and no variant. */
  PP_EVENT_ENTER = 128,
  PP_EVENT_LEAVE = 256,

  /* A copy from another device that passes the host by, named after that device. It is timed and
   * delivered as a launch is. */
  PP_EVENT_PEER_COPY = 512
};

/* It, and what it points to, are valid during the callback. No string is NULL. */
typedef struct pp_event {
  size_t struct_size;
  pp_event_kind kind;
  const char* name;
  pp_device* device; /* NULL for a compile and a range */
  uint64_t thread;   /* the system's id of the thread that did or enqueued it */
  int64_t start_ns;  /* on the clock of pp_now_ns */
  int64_t duration_ns;
  uint64_t bytes; /* copied or evicted; for a launch, copied to bring its data to the device */

  /* The rest describes a launch. A peer copy has `queue` and `enqueued_ns`. */
  const char* variant;
  uint32_t queue; /* of the device, from 0 */
  int32_t is_trial;
  int64_t enqueued_ns;
  pp_work work;
  const pp_resources* resources; /* zeros where not known, but never NULL */
} pp_event;

/* CLOCK_MONOTONIC. */
PP_API int64_t pp_now_ns(void);

/* A context makes one call of `notify` at a time, on any thread, and may hold locks meanwhile. So
 * it should be quick, must not wait for another thread that uses the context, and may call only
 * pp_now_ns, pp_device_get_info, pp_device_capability, and pp_context_subscribe and
 * pp_subscription_release for the same context. */
typedef struct pp_subscriber {
  size_t struct_size;
  void (*notify)(void* user, const pp_event* event);
  void* user;
  pp_event_kind kinds; /* 0: all that have a duration */
} pp_subscriber;

/* Either may be called at any time. A subscriber hears of all that begins after it subscribed, and
 * perhaps of what was then under way, such as a stretch of a replay, so its first PP_EVENT_LEAVE
 * may have no PP_EVENT_ENTER. Once the release returns, `notify` is not running on another thread
 * and is never called again. A subscription may outlive its context, and then hears of the last
 * launches as that goes. */
PP_API pp_status pp_context_subscribe(pp_context* context, const pp_subscriber* subscriber,
                                      pp_subscription** subscription);
PP_API void pp_subscription_release(pp_subscription* subscription);

/* Names a stretch of this thread's time. Ranges nest: the second function ends the thread's latest,
 * and fails if there is none. pp_function_call opens one, named after the function. */
PP_API pp_status pp_range_begin(pp_context* context, const char* name);
PP_API pp_status pp_range_end(void);

#ifdef __cplusplus
}
#endif

#endif

// A run's events, in bounded memory however long it is.
#pragma once

#include <perfport/observe.h>

#include <map>
#include <string>
#include <tuple>
#include <vector>

namespace pp::apps::page {

// Events that are alike: device, kind, queue, whether they are trials, name and variant.
template <typename Text>
using TrackKey = std::tuple<const pp_device*, pp_event_kind, uint32_t, bool, Text, Text>;

// One event, or several short ones that began close together. Times are nanoseconds into the run.
struct Span {
  int64_t start = 0;
  int64_t end = 0;
  int64_t busy = 0;  // the sum of the events' durations
  uint64_t count = 0;
  uint64_t bytes = 0;
};

// Keeps every event until there are too many, and from then on merges neighbours, ever more widely.
// Counts and sums stay exact.
class Timeline {
 public:
  static constexpr size_t kMaxSpans = 12'000;
  using Tracks = std::map<TrackKey<std::string>, std::vector<Span>, std::less<>>;

  explicit Timeline(int64_t origin_ns) : origin_ns_(origin_ns) {}

  void add(const pp_event& event);

  const Tracks& tracks() const { return tracks_; }
  // The width of the intervals within which events are merged; 0 while none is.
  int64_t grain_ns() const { return grain_; }

 private:
  bool merge(Span& earlier, const Span& later) const;
  void coarsen();

  int64_t origin_ns_;
  int64_t grain_ = 0;
  size_t span_count_ = 0;
  Tracks tracks_;
};

}  // namespace pp::apps::page

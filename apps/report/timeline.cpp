#include "timeline.hpp"

#include <algorithm>
#include <string_view>

namespace pp::apps::page {
namespace {

constexpr int64_t kFirstGrain = 1'000;
// Longer than any run: only a great many tracks get this far, and then each has one span.
constexpr int64_t kLastGrain = int64_t{1} << 56;

}  // namespace

void Timeline::add(const pp_event& event) {
  const TrackKey<std::string_view> key(event.device, event.kind, event.queue, event.is_trial != 0,
                                       event.name, event.variant);
  auto track = tracks_.find(key);
  if (track == tracks_.end()) {
    track = tracks_.try_emplace(TrackKey<std::string>(key)).first;
  }
  const int64_t start = std::max<int64_t>(event.start_ns - origin_ns_, 0);
  const Span span = {start, start + event.duration_ns, event.duration_ns, 1, event.bytes};
  std::vector<Span>& spans = track->second;
  if (spans.empty() || !merge(spans.back(), span)) {
    spans.push_back(span);
    ++span_count_;
  }
  while (span_count_ > kMaxSpans && grain_ < kLastGrain) {
    coarsen();
  }
}

// An event that is long enough to be seen stays by itself.
bool Timeline::merge(Span& earlier, const Span& later) const {
  const auto is_long = [&](const Span& span) { return span.count == 1 && span.busy >= grain_; };
  if (grain_ == 0 || is_long(earlier) || is_long(later) ||
      earlier.start / grain_ != later.start / grain_) {
    return false;
  }
  earlier = {std::min(earlier.start, later.start), std::max(earlier.end, later.end),
             earlier.busy + later.busy, earlier.count + later.count, earlier.bytes + later.bytes};
  return true;
}

void Timeline::coarsen() {
  grain_ = std::max(2 * grain_, kFirstGrain);
  span_count_ = 0;
  for (auto& [key, spans] : tracks_) {
    size_t last = 0;
    for (size_t next = 1; next < spans.size(); ++next) {
      if (!merge(spans[last], spans[next])) {
        spans[++last] = spans[next];
      }
    }
    spans.resize(last + 1);
    span_count_ += spans.size();
  }
}

}  // namespace pp::apps::page

#include "run/replay_cycle.hpp"

#include <algorithm>

namespace pp::compiler {
namespace {

constexpr int64_t kLongestPeriod = 12;
// The first trip is passed over, since it gives the body's own variables their values.
constexpr int64_t kFirstSnapshot = 1;
// Trips may begin to repeat late. Looking ever less often costs the others next to nothing.
constexpr int64_t kSnapshotSpacing = 16;

}  // namespace

void Cycle::follow(const Stmt* loop) {
  loop_ = loop;
  restart(0);
}

void Cycle::restart(int64_t done) {
  next_snapshot_ = done + kFirstSnapshot;
  period_ = 0;
  disturb();
}

int64_t Cycle::find_period(const Stmt& loop, int64_t done) {
  if (&loop != loop_) {
    return 0;
  }
  if (period_ > 0) {
    return done == next_start_ ? period_ : 0;
  }
  if (done == next_snapshot_) {
    take_snapshot(loop, done);
    return 0;
  }
  if (taken_at_ < 0 || done - taken_at_ > kLongestPeriod || host_.has_read_watched() ||
      queue_.flushes() != flushes_) {
    return 0;
  }
  host_.save_state(loop.variable, state_);
  if (state_ != snapshot_) {
    return 0;
  }
  launches_.assign(queue_.launches().begin() + static_cast<ptrdiff_t>(first_launch_),
                   queue_.launches().end());
  scalars_.assign(queue_.scalars().begin() + static_cast<ptrdiff_t>(first_scalar_),
                  queue_.scalars().end());
  period_ = done - taken_at_;
  next_start_ = done;
  return period_;
}

void Cycle::take_snapshot(const Stmt& loop, int64_t done) {
  host_.save_state(loop.variable, snapshot_);
  host_.watch(loop.variable);
  taken_at_ = done;
  next_snapshot_ = done * kSnapshotSpacing;
  flushes_ = queue_.flushes();
  first_launch_ = queue_.launches().size();
  first_scalar_ = queue_.scalars().size();
}

int64_t Cycle::repeat(int64_t most, Queued first, bool is_outermost) {
  const int64_t times =
      launches_.empty()
          ? most
          : std::min<int64_t>(most,
                              static_cast<int64_t>(LaunchQueue::kCapacity / launches_.size()) + 1);
  for (int64_t time = 0; time < times && !launches_.empty(); time++) {
    const uint64_t* scalars = scalars_.data();
    for (const Queued& launch : launches_) {
      const size_t inputs = launch.launch->rehearsal.kernel->nest().inputs.size();
      const double behind = launches_[0].trip_count - launch.trip_count;
      queue_.push({launch.launch, first.trip_count - behind, first.trips_done}, {scalars, inputs});
      scalars += inputs;
    }
    first.trip_count -= static_cast<double>(period_);
    first.trips_done += is_outermost ? period_ : 0;
  }
  next_start_ += times * period_;
  return times;
}

}  // namespace pp::compiler

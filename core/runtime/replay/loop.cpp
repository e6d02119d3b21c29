#include "replay/loop.hpp"

#include <cmath>
#include <cstring>

#include "boundary.hpp"
#include "replay/stretch.hpp"

namespace pp::runtime {
namespace {

// Setting up a replay costs about as much as replaying one round saves.
constexpr uint64_t kFewestRounds = 2;

class LoopRun {
 public:
  explicit LoopRun(const pp_loop_desc& desc) : desc_(desc), loop_(desc), placed_(loop_.size()) {}

  void run() {
    while (done_ < desc_.launch_count) {
      const Clock::time_point start = Clock::now();
      launch_round();
      if (may_replay(0) && std::ranges::all_of(placed_, [&](const Placed& placed) {
            return placed.device == placed_[0].device;
          })) {
        replay(Clock::now() - start);
      }
    }
  }

 private:
  uint64_t round() const { return done_ / loop_.size(); }
  uint64_t rounds_left() const { return (desc_.launch_count - done_) / loop_.size(); }

  bool may_replay(uint64_t rounds_before) {
    return rounds_left() >= rounds_before + kFewestRounds && !is_timed();
  }

  // A subscriber may come at any time.
  bool is_timed() {
    for (size_t step = 0; step < loop_.size(); ++step) {
      if (loop_.kernel(step).context().observers().times(loop_.launch(step, round()))) {
        return true;
      }
    }
    return false;
  }

  // Or what a replay left of one.
  void launch_round() {
    is_replayed_ = is_replayed_ || may_replay(1);
    do {
      const size_t step = done_ % loop_.size();
      placed_[step] = launch_kernel(loop_.kernel(step), loop_.launch(step, round()), is_replayed_);
      report(1);
    } while (done_ % loop_.size() != 0 && done_ < desc_.launch_count);
  }

  // `pace` is what a round took the host.
  void replay(std::chrono::duration<double> pace) {
    const uint64_t allowed = rounds_before_review(placed_);
    if (allowed == 0) {
      return;
    }
    Stretch stretch(loop_, placed_, round());
    if (!stretch.settle()) {
      return;
    }
    uint64_t rounds = allowed < rounds_left() ? stretch.in_whole_graphs(allowed) : rounds_left();
    do {
      const uint64_t length = std::min(rounds, stretch.most_rounds(pace.count()));
      const Clock::time_point start = Clock::now();
      try {
        stretch.run(round(), length);
      } catch (...) {
        tell(stretch.launched());
        throw;
      }
      pace = std::chrono::duration<double>(Clock::now() - start) / length;
      report(stretch.launched());
      if (stretch.launched() != length * loop_.size()) {
        return;
      }
      rounds -= length;
    } while (rounds > 0 && !is_timed() && stretch.settle());
  }

  void report(uint64_t launches) {
    if (const std::optional<Error> stop = tell(launches)) {
      throw Error(*stop);
    }
  }

  // Counts the next launches, and gives the caller's first objection.
  std::optional<Error> tell(uint64_t launches) {
    std::optional<Error> stop;
    const size_t steps = desc_.launched != nullptr ? std::min<uint64_t>(launches, loop_.size()) : 0;
    for (size_t i = 0; i < steps; ++i) {
      const size_t step = (done_ + i) % loop_.size();
      const uint64_t count = (launches - i - 1) / loop_.size() + 1;
      const pp_status status = desc_.launched(desc_.user, step, placed_[step].device, count);
      if (status != PP_OK && !stop) {
        stop.emplace(status, last_error());
      }
    }
    done_ += launches;
    return stop;
  }

  const pp_loop_desc& desc_;
  Loop loop_;
  std::vector<Placed> placed_;
  uint64_t done_ = 0;
  bool is_replayed_ = false;  // also in the last round, which should stay with the others
};

}  // namespace

Loop::Loop(const pp_loop_desc& desc)
    : scalars_(static_cast<const std::byte*>(desc.scalars)),
      trips_per_round_(desc.trips_per_round > 0 ? desc.trips_per_round : 1) {
  require(desc.step_count > 0 || desc.launch_count == 0, "the loop has launches but no steps");
  require(std::isfinite(desc.trips_per_round) && desc.trips_per_round >= 0,
          "the loop's trips_per_round is negative or not finite");
  steps_.reserve(read_array(desc.steps, desc.step_count, "steps").size());
  for (const pp_loop_step& step : std::span(desc.steps, desc.step_count)) {
    const pp_launch_desc launch = read_sized(step.launch, "pp_launch_desc");
    require(&object(step.kernel).context() == &object(desc.steps[0].kernel).context(),
            "the loop's kernels belong to different contexts");
    const double trips = std::ceil(static_cast<double>(desc.launch_count) /
                                   static_cast<double>(desc.step_count) * trips_per_round_);
    steps_.push_back({&object(step.kernel), step.launch, launch, round_bytes_,
                      std::max(trips, launch.trip_count)});
    round_bytes_ += launch.scalars_size;
  }
}

const pp_launch_desc& Loop::launch(size_t step, uint64_t round) {
  Entry& entry = steps_[step];
  if (scalars_ != nullptr) {
    entry.launch.scalars = scalars_ + round * round_bytes_ + entry.scalars_offset;
  }
  if (entry.given->struct_size >= offsetof(pp_launch_desc, explain_user) + sizeof(void*)) {
    entry.launch.explain = entry.given->explain;
    entry.launch.explain_user = entry.given->explain_user;
  }
  entry.launch.trip_count =
      std::max(1.0, entry.first_trip_count - static_cast<double>(round) * trips_per_round_);
  return entry.launch;
}

bool Loop::are_alike(uint64_t first, uint64_t count) const {
  if (scalars_ == nullptr) {
    return true;
  }
  const std::byte* start = scalars_ + first * round_bytes_;
  return std::memcmp(start, start + round_bytes_, (count - 1) * round_bytes_) == 0;
}

double Loop::expected_rounds(uint64_t round) const {
  return steps_[0].first_trip_count / trips_per_round_ - static_cast<double>(round);
}

void launch_loop(const pp_loop_desc& desc) {
  LoopRun(desc).run();
}

}  // namespace pp::runtime

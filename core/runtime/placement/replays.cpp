// Placement's side of a loop that is replayed.
#include <limits>

#include "placement/placement.hpp"
#include "placement/placer.hpp"

namespace pp::runtime {
namespace {

// Shares a stretch's time among its sites, in proportion to what was expected of each.
class StretchSink final : public SpanSink {
 public:
  struct Part {
    Receiver receiver;
    double share;  // for one launch
  };
  explicit StretchSink(std::vector<Part> parts) : parts_(std::move(parts)) {}

  void take(const Span& span, const Receiver& /*receiver*/) noexcept override {
    for (const auto& [receiver, share] : parts_) {
      Span part = span;
      part.seconds *= share;
      receiver.sink->take(part, receiver);
    }
  }

 private:
  std::vector<Part> parts_;
};

double seconds_of(const Placed& placed) {
  return std::max(placed.site->run_seconds(placed.device->rank()), 1e-9);
}

double seconds_of(std::span<const Placed> round) {
  double seconds = 0;
  for (const Placed& placed : round) {
    seconds += seconds_of(placed);
  }
  return seconds;
}

}  // namespace

uint64_t rounds_before_review(std::span<const Placed> round) {
  const auto planner = round[0].device->context().placement().planner();
  const double seconds = seconds_of(round);
  uint64_t rounds = std::numeric_limits<uint64_t>::max();
  for (const Placed& placed : round) {
    // It may have been sent elsewhere since it ran.
    const bool stays = placed.site->device == placed.device->rank();
    rounds = std::min(rounds, stays ? planner->rounds_before_review(*placed.site, seconds) : 0);
  }
  return rounds;
}

void note_replay(std::span<const Placed> round, uint64_t rounds, Receivers& receivers) {
  Placement& placement = round[0].device->context().placement();
  std::vector<StretchSink::Part> parts;
  {
    const auto planner = placement.planner();
    bool is_due = false;
    for (const Placed& placed : round) {
      is_due = planner->book_replay(*placed.site, rounds) || is_due;
    }
    const double total = seconds_of(round) * static_cast<double>(rounds);
    for (size_t i = 0; is_due && i < round.size(); ++i) {
      const Site& site = *round[i].site;
      const bool is_new = std::ranges::count(round.first(i), &site, &Placed::site) == 0;
      if (is_new && site.device == round[i].device->rank()) {
        parts.push_back(
            {placement.receiver_for(Planner::ticket_for(site, Measure::kReplayed), site.amount),
             seconds_of(round[i]) / total});
      }
    }
  }
  if (!parts.empty()) {
    receivers.add({.sink = std::make_shared<StretchSink>(std::move(parts))});
  }
}

}  // namespace pp::runtime

// Finds the fastest of several variants from the times of their launches. It calls no device.
#pragma once

#include <perfport/core.h>

#include <mutex>
#include <optional>
#include <string>
#include <vector>

#include "observe/span.hpp"

namespace pp::runtime {

// As in pp_variant_info.
struct Entrant {
  std::string name;
  uint32_t flags = 0;
  pp_variant_state state = PP_VARIANT_WAITING;
  std::string reason;
  uint64_t samples = 0;
  double median_seconds = 0;
  pp_resources resources{sizeof resources};
};
using Table = std::vector<Entrant>;  // the kernel's first variant comes first

// The entrants that are waiting run once in each round, so that a drift in the machine or the data
// falls on all alike. A receiver's tag is the entrant, and its amount is the launch's size relative
// to the usual one.
class Race final : public SpanSink {
 public:
  static constexpr size_t kEnoughSamples = 9;

  // A rival must also win by `resolution` seconds, below which single launches tell nothing.
  Race(Table table, double resolution)
      : resolution_(resolution), table_(std::move(table)), times_(table_.size()) {}

  // Nothing at the end of a round.
  std::optional<size_t> next();
  void take(const Span& span, const Receiver& receiver) noexcept override;
  void drop(size_t entrant, const std::string& reason);

  // For when the round's times are in. Cuts the clear losers, and gives the winner if there is one.
  std::optional<size_t> end_round();

  Table table();
  size_t launches_left();  // at most
  double lost_seconds();   // beyond what the first variant would have taken

 private:
  struct Times {
    bool is_warm = false;
    std::array<double, kEnoughSamples> sorted{};
    double total = 0;  // with the dropped one
  };

  bool is_running(size_t entrant) const { return table_[entrant].state == PP_VARIANT_WAITING; }
  double handicap(size_t entrant) const;
  size_t find_leader() const;
  bool is_beaten(size_t entrant, double leading) const;
  bool has_enough(size_t entrant) const;
  void set_loser(size_t entrant, size_t leader);

  const double resolution_;
  std::mutex mutex_;
  Table table_;
  std::vector<Times> times_;
  size_t cursor_ = 0;
  size_t rounds_ = 0;
};

}  // namespace pp::runtime

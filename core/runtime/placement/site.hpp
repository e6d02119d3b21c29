// One kernel at one size: the unit that is measured and placed.
#pragma once

#include <span>

#include "placement/profile.hpp"
#include "placement/trail.hpp"

namespace pp::runtime {

// What a sample is of. Near the point where devices break even, fixed costs decide, and no sum of
// parts gets those right. So the ways in which they are usually paid are also timed whole.
enum class Measure : uint8_t {
  kKernel,    // by the device's clock, less what that clock adds
  kReplayed,  // a launch in a replay
  kAwaited,   // by the host's clock: a launch on data that is there, and the wait for it
  kLent,      // the same on newly borrowed memory, until that has its results
};
constexpr size_t kMeasures = 4;

// A site's times on one device. Plain bytes, since they are stored as they are.
struct Timings {
  Samples& of(Measure measure) { return samples[static_cast<size_t>(measure)]; }
  const Samples& of(Measure measure) const { return samples[static_cast<size_t>(measure)]; }
  const Samples& kernel() const { return of(Measure::kKernel); }

  std::array<Samples, kMeasures> samples;  // seconds, scaled to the least amount of the site
  float best = 0;  // the lowest that the kernel has been; 0 if it never had enough samples
  uint32_t is_provisional = 0;  // the kernel has only first launches, which pay for much else
};

// How a site stands with one device.
struct Standing {
  Timings timings;
  bool is_changed = false;  // since the timings were stored
  bool is_refused = false;
  bool has_code = false;

  // In this process.
  uint16_t failed_trials = 0;
  bool has_run = false;
  bool is_cold = false;  // all that it knows is one first launch, and the next will tell more
  std::array<bool, kMeasures> was_tried{};  // ahead
  uint64_t shunned_until = 0;               // the site's launches, after it ran out of memory
  uint32_t requests = 0;                    // for its first samples
  std::array<uint32_t, kMeasures> samples{};

  // For one launch, by `forecast`.
  double kernel_seconds = 0;
  double single_seconds = 0;  // with the launch, and the wait if there is one
  double replayed_seconds = 0;
  double forgone_seconds = 0;  // lost so far by not compiling for it
};

// Something that happens every so many launches of a site.
struct Cadence {
  uint64_t mark = 0;  // the site's launches when it last did
  uint64_t gap = 0;   // and since the time before; 0 if that is not known

  void beat(uint64_t launches) {
    gap = launches - mark;
    mark = launches;
  }
  // For each launch. It fades once it is overdue.
  double rate(uint64_t launches) const;
};

// Data that keeps passing between a site and another, or the host. Both sites hold a copy.
struct Flow {
  enum class Kind : uint8_t { kNone, kSite, kHostAccess, kLoan };

  Kind kind = Kind::kNone;
  bool is_incoming = false;
  SiteRef other;
  double bytes = 0;
  uint64_t tick = 0;
  Cadence here;
  Cadence there;
  uint64_t count = 0;
};

// How the host kept writing a site's inputs, and reading its results. A later process expects the
// same, until it sees otherwise. Plain bytes, since they are stored as they are.
struct Habits {
  std::array<uint64_t, 2> bytes{};  // outgoing, and incoming
  std::array<uint64_t, 2> gaps{};

  bool operator==(const Habits&) const = default;
};

struct Trial {
  uint32_t launches_left = 0;   // plus one; 0 if there is no trial
  uint32_t samples_needed = 0;  // in all, of that measure
  uint32_t came_from = kHost;
  Measure measure = Measure::kKernel;
  double hopeless_seconds = 0;
};

struct Site {
  uint32_t index = 0;
  uint32_t generation = 0;
  KernelSites* kernel = nullptr;
  uint32_t key = 0;
  std::vector<Standing> standings;  // by device rank

  // Of its latest launch.
  pp_work work{};
  double amount = 0;
  double footprint = 0;
  double trip_count = 1;
  uint64_t tick = 0;
  uint32_t device = kHost;  // or where it is to go next
  bool is_pinned = false;
  bool is_replayed = false;
  bool is_awaited = false;  // it writes a mailbox
  bool is_lent = false;     // its data was borrowed for this one launch

  uint64_t launches = 0;
  Cadence waits;
  std::array<Flow, 12> flows;
  Habits stored_habits;

  // The decision stands while launches look the same, until the next review.
  uint64_t signature = 0;
  uint64_t reviewed_at = 0;
  uint64_t reviewed_tick = 0;
  uint64_t next_review = 0;
  double reviewed_trip_count = 0;
  uint64_t escorted_until = 0;  // launches that go to `device` on another site's decision
  double patience = 0;          // the least horizon, after a trial has moved its data
  Load rivals{};                // at the latest review

  Trial trial;
  int64_t trials_owed = 0;
  double unspent_seconds = 0;     // run since its latest trial
  double unsampled_seconds = 0;   // and since its latest sample
  double unreplayed_seconds = 0;  // or timed replay

  SiteRef ref() { return {this, generation}; }
  double run_seconds(size_t rank) const {
    return is_replayed ? standings[rank].replayed_seconds : standings[rank].single_seconds;
  }
};

inline Site* SiteRef::get() const {
  return site != nullptr && site->generation == generation ? site : nullptr;
}

// A device-independent size of the work, in proportion to which a kernel's time grows.
inline double amount_of(const pp_work& work) {
  return work.bytes + work.operations + work.fp64_operations + 1;
}

// The amount over the least that its site has.
inline double growth_of(double amount) {
  return std::scalbn(amount, -std::ilogb(amount));
}

// Launches share a site within a factor of 2 in amount and, below a million, 16 in parallelism.
inline uint32_t key_of(const pp_work& work) {
  constexpr int kWidest = 5;
  const int width = work.parallelism < 1 ? kWidest : std::ilogb(work.parallelism) / 4;
  return static_cast<uint32_t>(std::ilogb(amount_of(work)) * 8 + std::min(width, kWidest));
}

// Records that a launch of `consumer` reads bytes that `producer` wrote.
void note_handover(Site& producer, Site& consumer, double bytes, uint64_t tick);
// The same with the host at the other end.
void note_host_flow(Site& site, Flow::Kind kind, bool is_incoming, double bytes, uint64_t tick);

// Whether it keeps exchanging data with other sites.
bool has_partners(const Site& site);

Habits habits_of(const Site& site);
// Before its first launch.
void adopt_habits(Site& site, const Habits& habits);

}  // namespace pp::runtime

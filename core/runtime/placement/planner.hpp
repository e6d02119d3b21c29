// Placement's memory of a context: it follows launches, transfers and waits, learns from their
// times, and decides. It calls no plugin, so it runs as well on a made-up machine.
#pragma once

#include <memory>
#include <mutex>
#include <thread>

#include "placement/choice.hpp"

namespace pp::runtime {

// Where a measurement belongs. It may arrive after its kernel has gone.
struct Ticket {
  uint64_t site : 24;
  uint64_t generation : 24;
  uint64_t rank : 12;
  uint64_t measure : 2;
  uint64_t is_first : 1;
  uint64_t was_idle : 1;
};

// A launch that is about to run.
struct Booking {
  size_t rank;
  bool is_trial;
  bool is_first;              // of the site on the device, in this process
  bool wants_sample = false;  // by the device's clock, for this ticket
  Ticket ticket{};
  bool is_clocked = false;  // so `note_enqueued` must follow
};

enum class Wait : uint8_t { kForAll, kForResult, kForLoan, kForData };

class Planner {
 public:
  // Seconds, on any steady scale.
  using Now = double (*)();

  Planner(std::vector<Profile> profiles, Now now, std::atomic<int64_t>& trials_left);

  // Everything below needs this lock, and takes no other.
  std::mutex& mutex() { return mutex_; }

  std::span<Profile> profiles() { return profiles_; }
  void set_tuning(pp_tuning tuning) { tuning_ = tuning; }
  bool is_learning() const { return tuning_ == PP_TUNING_ON || tuning_ == PP_TUNING_AHEAD; }

  Site& site_of(KernelSites& kernel, const pp_work& work);
  void retire(KernelSites& kernel);

  // The device of the standing decision, unless it is time to look again.
  std::optional<size_t> settled(const Request& request, const Site& site) const;
  // The one on trial, whose outstanding samples `decide` needs.
  std::optional<size_t> awaited_device(const Site& site) const;
  // Looks again, and may send other sites along. Nothing if no device can serve. If the choice
  // needs calibration, the caller sees to that and asks again, before any data moves.
  std::optional<size_t> decide(const Request& request, Site& site,
                               std::span<const Prospect> prospects, std::span<Estimate> estimates);
  // Only fills the estimates, for a launch whose device is already known.
  void assess(const Request& request, Site& site, std::span<const Prospect> prospects,
              std::span<Estimate> estimates, size_t chosen, bool is_pinned);

  Booking book(const Request& request, Site& site, size_t rank, bool is_pinned);
  static Ticket ticket_for(const Site& site, Measure measure);
  // The launch that was booked tried out a variant, or found the device out of memory.
  void note_variant_trial(Site& site);
  void note_shortage(Site& site, size_t rank);
  void take_sample(Ticket ticket, double amount, double seconds);

  // For loops that are replayed: see placer.hpp. `book_replay` returns whether to time it.
  uint64_t rounds_before_review(const Site& site, double round_seconds) const;
  bool book_replay(Site& site, uint64_t rounds);

  void note_host_read(Trail& trail, double bytes, Flow::Kind kind);
  void note_host_write(Trail& trail, double bytes);
  void note_wait(Wait wait);

  // While the host's clock times a launch, it must be told when the host leaves that launch, and
  // when it arrives for a wait. Only the first of these needs no lock.
  bool is_clocking() const { return is_clocking_.load(std::memory_order_relaxed); }
  void note_enqueued();
  void note_arrival();

 private:
  // Timing a launch costs a few launches, so this keeps it under a percent of the run.
  static constexpr double kLaunchesPerSample = 2000;
  static constexpr double kFewBytes = 4096;  // whose transfer is all latency

  struct Stopwatch {
    Ticket ticket{};
    double amount = 0;
    std::thread::id thread;
    uint32_t waits_left = 0;
    double started_at = 0;
    double left_at = 0;
  };

  void describe(const Request& request, Site& site);
  uint64_t signature_of(const Request& request, const Site& site) const;
  void follow_data(const Request& request, Site& site, uint32_t rank);
  void add_load(uint32_t rank, double launch_seconds, double launches = 1);
  Load find_rivals(const Request& request, const Site& site) const;
  void plan_samples(const Request& request, Site& site, Booking& booking);
  void clock_wait(Wait wait);
  void stop_clock() { is_clocking_.store(false, std::memory_order_relaxed); }

  bool continues_trial(Site& site, std::span<const Prospect> prospects) const;
  std::optional<size_t> find_trial(const Snapshot& snapshot, Site& site,
                                   std::span<const Estimate> estimates, size_t best);
  void owe_trials(Site& site, int64_t launches);
  void forgive_trials(uint64_t tick);
  void add_regrets(Site& site, std::span<const Estimate> estimates, size_t chosen,
                   const Company& company);
  void send(const Company& company, const Estimate& estimate, size_t rank);

  std::mutex mutex_;
  std::vector<Profile> profiles_;
  const Now now_;
  std::atomic<int64_t>& trials_left_;
  pp_tuning tuning_ = PP_TUNING_ON;

  std::vector<std::unique_ptr<Site>> sites_;
  std::vector<Site*> spare_sites_;
  uint64_t tick_ = 0;
  std::array<uint64_t, 2> finish_ticks_{};  // the latest first
  int64_t trials_owed_ = 0;
  SiteRef unawaited_;  // of the latest launch, until the host waits

  std::atomic<bool> is_clocking_{false};
  Stopwatch stopwatch_;

  std::vector<double> forgone_seconds_;  // by not starting each device
  Load load_{};
  Load load_at_wait_{};
  Load busy_until_{};
};

}  // namespace pp::runtime

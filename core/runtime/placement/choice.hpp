// Chooses a device for a launch: a pure function of a snapshot, which never calls a plugin.
#pragma once

#include <optional>

#include "placement/company.hpp"

namespace pp::runtime {

// A device must promise this much less time before work leaves the one where its data is.
constexpr double kSwitchMargin = 0.2;

// One argument of a launch.
struct Use {
  Trail* trail;
  double bytes;
  bool reads;
  bool writes;
  bool is_borrowed;
  bool is_mailbox;
};

struct Request {
  KernelSites& kernel;
  pp_work work;
  double trip_count;  // at least 1
  bool is_replayed;
  std::span<const Use> uses;
};

// What a device lacks of one argument.
struct Gap {
  double upload = 0;
  double download = 0;  // to the host first
  uint32_t holder = kHost;
  uint32_t home = kHost;  // of memory that the application shares, and that must return there
};

// One device, as it stands towards the launch.
struct Prospect {
  const char* refusal = nullptr;  // a requirement, dialect, limit or failure that rules it out
  bool is_started = false;
  bool has_code = false;
  std::span<const Gap> gaps;       // for each use
  bool needs_calibration = false;  // which it will get as it starts
};

// For one trip, with one-off costs spread over the trips that are expected.
struct Estimate {
  const char* refusal = nullptr;
  const char* reason = "";
  double startup_seconds = 0;
  double transfer_seconds = 0;
  double run_seconds = 0;
  double company_seconds = 0;

  double one_off_seconds = 0;  // the start-up and the transfers, if nothing is spread
  double steady_seconds = 0;   // and the sum without them
  double link_seconds = 0;     // the transfers, going by the link alone
  Company::Move move;

  double roofline_seconds = 0;
  double measured_seconds = 0;
  uint64_t samples = 0;

  double total() const {
    return startup_seconds + transfer_seconds + run_seconds + company_seconds;
  }
};

struct Snapshot {
  const Request& request;
  const Site& site;
  const Company& company;
  std::span<const Profile> profiles;
  std::span<const Prospect> prospects;
  std::span<const double> forgone_seconds;  // by not starting each device
  Load rivals;                              // independent work that each hardware has queued
  uint32_t incumbent;                       // or kHost
};

// The launches over which moving an argument pays off, and the most that any argument expects.
double horizon_of(const Request& request, const Site& site, const Use& use);
double horizon_of(const Request& request, const Site& site);

// Says in each estimate why it lost.
void give_reasons(std::span<Estimate> estimates, size_t winner);

// Fills an estimate for each prospect, and returns the choice, if any can serve. Prospects come in
// rank order, which also breaks ties.
std::optional<size_t> choose(const Snapshot& snapshot, std::span<Estimate> estimates);

}  // namespace pp::runtime

// Chooses a device for a launch: a pure function of a snapshot, which never calls a plugin.
#pragma once

#include <perfport/core.h>

#include <optional>
#include <span>

#include "device/device_model.hpp"

namespace pp::runtime {

// A device must promise this much less time before a kernel leaves the one where it last ran.
constexpr double kSwitchMargin = 0.2;

// The launch, and the loop that it is part of.
struct Demand {
  pp_work work{};
  pp_work other_work{};
  double other_launches = 0;
  double host_bytes = 0;
  double trip_count = 1;
  uint64_t footprint = 0;  // of all its buffers on a device
  uint64_t largest_buffer = 0;
  std::optional<size_t> last_device;
};

// One device, as it stands towards the launch.
struct Prospect {
  const DeviceModel* model = nullptr;
  const char* refusal = nullptr;  // a requirement, dialect, limit or failure that rules it out
  bool started = false;
  bool compiled = false;
  double transfer_seconds = 0;  // to bring the data there, and borrowed results back
};

// For one trip, with one-off costs spread over the trip count.
struct Estimate {
  const char* refusal = nullptr;
  double startup_seconds = 0;
  double transfer_seconds = 0;
  double run_seconds = 0;

  double total() const { return startup_seconds + transfer_seconds + run_seconds; }
};

// Why the launch's buffers cannot fit the device, or null.
const char* memory_refusal(const Demand& demand, const DeviceModel& model);

// Fills an estimate for each prospect, and returns the choice, if any can serve. Prospects come in
// rank order, which also breaks ties.
std::optional<size_t> place(const Demand& demand, std::span<const Prospect> prospects,
                            std::span<Estimate> estimates);

}  // namespace pp::runtime

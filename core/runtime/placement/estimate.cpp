#include "placement/estimate.hpp"

#include <algorithm>

namespace pp::runtime {
namespace {

// The host's turn empties the queue: a copy and a wait, which cost about this many launches.
constexpr double kLaunchesPerRoundTrip = 3;

// The roofline of the share of the device that the work's parallelism can occupy.
double roofline_seconds(const pp_work& work, const DeviceModel& model) {
  const double memory = work.bytes / model.bytes_per_second;
  const double arithmetic =
      work.operations / model.fp32_per_second + work.fp64_operations / model.fp64_per_second;
  const double seconds = std::max(memory, arithmetic);
  if (work.parallelism > 0 && work.parallelism < model.lanes) {
    return seconds * model.lanes / std::max(work.parallelism, 1.0);
  }
  return seconds;
}

Estimate estimate(const Demand& demand, const Prospect& prospect) {
  const DeviceModel& model = *prospect.model;
  const double share = 1 / std::max(1.0, demand.trip_count);
  Estimate result;
  result.startup_seconds = share * ((prospect.started ? 0 : model.startup_seconds) +
                                    (prospect.compiled ? 0 : model.compile_seconds));
  result.transfer_seconds = share * prospect.transfer_seconds;
  if (demand.host_bytes > 0 && !model.in_place) {
    result.transfer_seconds += demand.host_bytes / model.link_bytes_per_second +
                               kLaunchesPerRoundTrip * model.launch_seconds;
  }
  result.run_seconds = (1 + demand.other_launches) * model.launch_seconds +
                       roofline_seconds(demand.work, model) +
                       roofline_seconds(demand.other_work, model);
  return result;
}

}  // namespace

const char* memory_refusal(const Demand& demand, const DeviceModel& model) {
  if (demand.footprint > model.memory_limit) {
    return "the launch needs more memory than the device has, or than PP_MEMORY_LIMIT allows";
  }
  if (demand.largest_buffer > model.max_allocation) {
    return "a buffer needs more memory than the device's max_allocation";
  }
  return nullptr;
}

std::optional<size_t> place(const Demand& demand, std::span<const Prospect> prospects,
                            std::span<Estimate> estimates) {
  std::optional<size_t> best;
  std::optional<size_t> previous;
  for (size_t i = 0; i < prospects.size(); ++i) {
    const Prospect& prospect = prospects[i];
    const char* refusal =
        prospect.refusal != nullptr ? prospect.refusal : memory_refusal(demand, *prospect.model);
    if (refusal != nullptr) {
      estimates[i] = {.refusal = refusal};
      continue;
    }
    estimates[i] = estimate(demand, prospect);
    // Plugins guess at the same hardware differently, and a rosier guess does not make it faster.
    if (previous && prospects[*previous].model->hardware == prospect.model->hardware) {
      estimates[i].run_seconds =
          std::max(estimates[i].run_seconds, estimates[*previous].run_seconds);
    }
    previous = i;
    if (!best || estimates[i].total() < estimates[*best].total()) {
      best = i;
    }
  }
  if (best && demand.last_device) {
    const Estimate& staying = estimates[*demand.last_device];
    if (staying.refusal == nullptr &&
        estimates[*best].total() >= (1 - kSwitchMargin) * staying.total()) {
      return demand.last_device;
    }
  }
  return best;
}

}  // namespace pp::runtime

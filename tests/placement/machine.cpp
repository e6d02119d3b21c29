#include "machine.hpp"

#include <limits>
#include <random>
#include <unordered_map>
#include <utility>

namespace pp::test {
namespace {

using namespace runtime;

constexpr double kNoise = 0.05;  // of each measurement

const Outcome* running = nullptr;  // whose time is the host's clock

pp_work work_of(const Job& job, const Step& step) {
  pp_work work{0, step.operations, step.fp64_operations};
  for (const Operand& operand : step.operands) {
    work.bytes += job.buffer_bytes[operand.buffer];
  }
  return work;
}

}  // namespace

Job& Job::repeat(int trips, bool is_declared, const std::vector<Step>& body) {
  for (int trip = 0; trip < trips; ++trip) {
    for (Step step : body) {
      step.trip_count += is_declared ? trips - trip - 1 : 0;
      steps.push_back(step);
    }
  }
  return *this;
}

int Outcome::count_on(int device) const {
  return static_cast<int>(std::ranges::count(devices, device));
}

int Outcome::count_moves() const {
  int moves = 0;
  for (size_t i = 1; i < devices.size(); ++i) {
    moves += devices[i] != devices[i - 1] ? 1 : 0;
  }
  return moves;
}

// ---- What really happens ----

// The host's is 0.
int Machine::memory_of(int device) const {
  return device < 0 || chips_[device].link_bytes_per_second == 0 ? 0 : device + 1;
}

Machine::State Machine::bit(int buffer, int memory) const {
  return State{1} << (chips_.size() + buffer * (chips_.size() + 1) + memory);
}

Machine::State Machine::initial_state(const Job& job) const {
  State state = 0;
  for (int buffer = 0; buffer < std::ssize(job.buffer_bytes); ++buffer) {
    state |= bit(buffer, 0);
  }
  return state;
}

Gap Machine::find_gap(const Job& job, State state, const Operand& operand, int memory) const {
  const double bytes = job.buffer_bytes[operand.buffer];
  if (operand.access == PP_ACCESS_DISCARD || (state & bit(operand.buffer, memory)) != 0) {
    return {};
  }
  Gap gap{.upload = memory != 0 ? bytes : 0};
  for (int holder = 0; (state & bit(operand.buffer, 0)) == 0 && gap.download == 0; ++holder) {
    if ((state & bit(operand.buffer, holder + 1)) != 0) {
      gap.download = bytes;
      gap.holder = holder;
    }
  }
  return gap;
}

double Machine::link_seconds(int device, double bytes) const {
  return bytes == 0 ? 0
                    : chips_[device].launch_seconds + bytes / chips_[device].link_bytes_per_second;
}

double Machine::kernel_seconds(const Job& job, size_t step, int device) const {
  const Chip& chip = chips_[device];
  const pp_work work = work_of(job, job.steps[step]);
  return (chip.slowdown ? chip.slowdown(job.steps[step].kernel, step) : 1) *
         std::max(
             work.bytes / chip.bytes_per_second,
             work.operations / chip.fp32_per_second + work.fp64_operations / chip.fp64_per_second);
}

// A negative device is the host.
double Machine::advance(const Job& job, size_t step, int device, State& state) const {
  double seconds = 0;
  const int memory = memory_of(device);
  for (const Operand& operand : job.steps[step].operands) {
    const Gap gap = find_gap(job, state, operand, memory);
    seconds +=
        link_seconds(device, gap.upload) + link_seconds(static_cast<int>(gap.holder), gap.download);
    state |= gap.download != 0 ? bit(operand.buffer, 0) : 0;
    if (operand.access != PP_ACCESS_READ) {
      state &= ~(bit(operand.buffer + 1, 0) - bit(operand.buffer, 0));
    }
    state |= bit(operand.buffer, memory);
  }
  if (device < 0) {
    return seconds;
  }
  const State started = State{1} << device;
  seconds += (state & started) == 0 ? chips_[device].startup_seconds : 0;
  state |= started;
  return seconds + chips_[device].launch_seconds + kernel_seconds(job, step, device);
}

double Machine::pinned_seconds(const Job& job, int device) const {
  State state = initial_state(job);
  double seconds = 0;
  for (size_t step = 0; step < job.steps.size(); ++step) {
    seconds += advance(job, step, job.steps[step].kernel < 0 ? -1 : device, state);
  }
  return seconds;
}

// Every assignment of launches to devices, keeping only the quickest way into each state.
double Machine::best_seconds(const Job& job) const {
  std::unordered_map<State, double> reached{{initial_state(job), 0}};
  for (size_t step = 0; step < job.steps.size(); ++step) {
    const bool is_launch = job.steps[step].kernel >= 0;
    std::unordered_map<State, double> next;
    for (const auto& [before, so_far] : reached) {
      for (int device = is_launch ? 0 : -1; device < (is_launch ? std::ssize(chips_) : 0);
           ++device) {
        State state = before;
        const double seconds = so_far + advance(job, step, device, state);
        double& known = next.try_emplace(state, seconds).first->second;
        known = std::min(known, seconds);
      }
    }
    reached = std::move(next);
  }
  double best = std::numeric_limits<double>::infinity();
  for (const auto& [state, seconds] : reached) {
    best = std::min(best, seconds);
  }
  return best;
}

// ---- What the planner makes of it ----

std::vector<Profile> Machine::claims() const {
  std::vector<Profile> profiles;
  for (const Chip& chip : chips_) {
    const size_t rank = profiles.size();
    profiles.push_back(
        {.model = {.hardware = static_cast<uint32_t>(chip.hardware < 0 ? rank : chip.hardware),
                   .in_place = chip.link_bytes_per_second == 0,
                   .bytes_per_second = chip.boast * chip.bytes_per_second,
                   .fp32_per_second = chip.boast * chip.fp32_per_second,
                   .fp64_per_second = chip.boast * chip.fp64_per_second,
                   .link_bytes_per_second = 1e10,  // as plugins guess
                   .launch_seconds = chip.launch_seconds,
                   .startup_seconds = chip.startup_seconds},
         .measured = rank < calibrations_.size() ? calibrations_[rank] : Calibration()});
  }
  return profiles;
}

Outcome Machine::run(const Job& job, pp_tuning tuning) {
  std::atomic<int64_t> trials_left{0};
  Planner planner(
      claims(), [] { return running->seconds; }, trials_left);
  planner.set_tuning(tuning);
  std::map<int, KernelSites> kernels;
  for (const auto& [kernel, sites] : history_) {
    for (const Site& stored : sites) {
      Site& site = planner.site_of(kernels[kernel], stored.work);
      adopt_habits(site, habits_of(stored));
      for (size_t rank = 0; rank < chips_.size(); ++rank) {
        site.standings[rank].timings = stored.standings[rank].timings;
      }
    }
  }
  const auto calibrate = [&](int device) {
    Calibration& known = planner.profiles()[device].measured;
    known.launch.add(chips_[device].launch_seconds);
    known.round_trip.add(chips_[device].launch_seconds);
    known.empty_span.add(0);
    for (int bytes = 1024; memory_of(device) != 0 && bytes < 100'000'000; bytes *= 8) {
      known.upload.add(bytes, link_seconds(device, bytes));
      known.download.add(bytes, link_seconds(device, bytes));
    }
  };

  std::mt19937 random(job.steps.size());
  std::vector<Trail> trails(job.buffer_bytes.size());
  State state = initial_state(job);
  Outcome outcome;
  running = &outcome;
  for (size_t at = 0; at < job.steps.size(); ++at) {
    const Step& step = job.steps[at];
    std::vector<Use> uses;
    for (const auto [buffer, access] : step.operands) {
      uses.push_back({&trails[buffer], job.buffer_bytes[buffer], access != PP_ACCESS_DISCARD,
                      access != PP_ACCESS_READ, false, false});
    }
    if (step.kernel < 0) {
      outcome.seconds += advance(job, at, -1, state);
      if (uses[0].reads) {
        planner.note_host_read(*uses[0].trail, uses[0].bytes, Flow::Kind::kHostAccess);
      }
      if (uses[0].writes) {
        planner.note_host_write(*uses[0].trail, uses[0].bytes);
      }
      continue;
    }
    const Request request{kernels[step.kernel], work_of(job, step), step.trip_count, false, uses};
    Site& site = planner.site_of(request.kernel, request.work);
    std::optional<size_t> rank = planner.settled(request, site);
    if (!rank) {
      std::vector<std::vector<Gap>> gaps(chips_.size());
      std::vector<Prospect> prospects;
      for (int device = 0; device < std::ssize(chips_); ++device) {
        for (const Operand& operand : step.operands) {
          gaps[device].push_back(find_gap(job, state, operand, memory_of(device)));
        }
        const bool is_new =
            planner.is_learning() && planner.profiles()[device].measured.launch.count() == 0;
        prospects.push_back({nullptr, (state >> device & 1) != 0, true, gaps[device], is_new});
      }
      std::vector<Estimate> estimates(chips_.size());
      while ((rank = planner.decide(request, site, prospects, estimates)) &&
             std::exchange(prospects[*rank].needs_calibration, false)) {
        calibrate(static_cast<int>(*rank));
        prospects[*rank].is_started = true;
        state |= State{1} << *rank;
        outcome.seconds += chips_[*rank].startup_seconds;
      }
    }
    const auto device = static_cast<int>(rank.value_or(0));
    const Booking booking = planner.book(request, site, device, false);
    for (const Operand& operand : step.operands) {
      const double bytes = find_gap(job, state, operand, memory_of(device)).upload;
      if (bytes != 0 && planner.is_learning()) {  // the way back is taken to be like it
        planner.profiles()[device].measured.upload.add(bytes, link_seconds(device, bytes));
        planner.profiles()[device].measured.download.add(bytes, link_seconds(device, bytes));
      }
    }
    outcome.seconds += advance(job, at, device, state);
    if (booking.wants_sample) {
      const double noise = std::uniform_real_distribution(1 - kNoise, 1 + kNoise)(random);
      planner.take_sample(booking.ticket, site.amount, noise * kernel_seconds(job, at, device));
    }
    outcome.devices.push_back(device);
    outcome.last_device[step.kernel] = device;
    outcome.trial_launches += booking.is_trial ? 1 : 0;
  }

  running = nullptr;
  calibrations_.clear();
  for (const Profile& profile : planner.profiles()) {
    calibrations_.push_back(profile.measured);
  }
  for (const auto& [number, kernel] : kernels) {
    history_[number].clear();
    for (const Site* site : kernel.sites) {
      history_[number].push_back(*site);
    }
  }
  return outcome;
}

}  // namespace pp::test

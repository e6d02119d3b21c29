#include "placement/placement.hpp"

#include <bit>

#include "kernel/kernel.hpp"
#include "placement/calibrate.hpp"
#include "placement/forecast.hpp"
#include "support/log.hpp"
#include "support/process.hpp"

namespace pp::runtime {
namespace {

std::vector<Profile> profiles_of(std::span<const std::unique_ptr<Device>> devices) {
  std::vector<Profile> profiles;
  for (const std::unique_ptr<Device>& device : devices) {
    const auto figure = [&](const char* name) {
      return static_cast<double>(device->record().capability(name));
    };
    profiles.push_back({.model = device->model(),
                        .replay_seconds = figure(PP_CAP_REPLAY_NS) * 1e-9,
                        .cache_bytes = figure(PP_CAP_CACHE_BYTES)});
  }
  return profiles;
}

double now() {
  return std::chrono::duration<double>(Clock::now().time_since_epoch()).count();
}

// Learning is a bonus: nothing that goes wrong in it may fail the application's work.
template <typename Body>
void quietly(const Body& body) noexcept {
  try {
    body();
  } catch (const std::exception& error) {
    log_text(PP_LOG_DEBUG, error.what());
  }
}

}  // namespace

Placement::Member::Member(Device& member)
    : device(member), history(member.context().cache(), member.plugin_name(), member.record()) {}

Placement::Access::Access(Placement& placement)
    : planner_(placement.planner_), lock_(planner_.mutex()) {
  planner_.set_tuning(placement.context_.tuning());
}

Placement::Placement(Context& context, std::span<const std::unique_ptr<Device>> devices)
    : context_(context), planner_(profiles_of(devices), now, context.statistics().trials_left) {
  for (const std::unique_ptr<Device>& device : devices) {
    members_.emplace_back(*device);
  }
  load_calibrations();
}

// ---- The history ----

void Placement::load_calibrations() {
  if (context_.tuning() == PP_TUNING_OFF) {
    return;
  }
  std::call_once(calibrations_loaded_, [&] {
    for (Member& member : members_) {
      if (const std::optional<Calibration> stored = member.history.load_calibration()) {
        planner()->profiles()[member.device.rank()].measured = *stored;
        member.has_stored_calibration = stored->round_trip.is_enough();
      }
    }
  });
}

void Placement::store_calibrations() {
  for (Member& member : members_) {
    std::optional<Calibration> changed;
    if (const Access access = planner(); std::exchange(member.is_changed, false)) {
      changed = access->profiles()[member.device.rank()].measured;
    }
    if (changed) {
      member.history.store_calibration(*changed);
    }
  }
}

void Placement::prepare(Kernel& kernel) {
  KernelSites& sites = kernel.sites();
  const bool reads = context_.tuning() != PP_TUNING_OFF;
  if (sites.is_loaded.load(std::memory_order_acquire) ||
      (!reads && sites.context.load(std::memory_order_acquire) != nullptr)) {
    return;
  }
  load_calibrations();
  const std::lock_guard lock(kernels_mutex_);
  if (sites.context == nullptr) {
    sites.identity = kernel.identity();
    kernels_.push_back(&sites);
    sites.context = &context_;
  }
  if (!reads || sites.is_loaded) {
    return;
  }
  for (size_t rank = 0; rank < members_.size() && !sites.identity.empty(); ++rank) {
    for (const StoredSite& stored : members_[rank].history.load_sites(sites.identity)) {
      const Access access = planner();
      Site& site = access->site_of(sites, stored.work);
      site.standings[rank].timings = stored.timings;
      adopt_habits(site, stored.habits);
    }
  }
  sites.is_loaded = true;
}

void Placement::store(KernelSites& kernel) {
  for (size_t rank = 0; rank < members_.size() && !kernel.identity.empty(); ++rank) {
    std::vector<StoredSite> changed;
    {
      const Access access = planner();
      for (Site* site : kernel.sites) {
        Standing& standing = site->standings[rank];
        const Habits habits = habits_of(*site);
        const bool has_new_habits = access->is_learning() && habits != site->stored_habits &&
                                    standing.timings.kernel().count() != 0;
        if (std::exchange(standing.is_changed, false) || has_new_habits) {
          changed.push_back({site->work, standing.timings, habits});
        }
      }
    }
    if (!changed.empty()) {
      members_[rank].history.store_sites(kernel.identity, std::move(changed));
    }
  }
  const Access access = planner();
  for (Site* site : kernel.sites) {
    site->stored_habits = access->is_learning() ? habits_of(*site) : site->stored_habits;
  }
}

void Placement::retire(KernelSites& kernel) noexcept {
  collect();
  const std::lock_guard lock(kernels_mutex_);
  quietly([&] { store(kernel); });
  std::erase(kernels_, &kernel);
  planner()->retire(kernel);
}

void Placement::close() noexcept {
  unregister_driver(this);
  quietly([&] { store_calibrations(); });
}

void Placement::watch_exit() {
  std::call_once(exit_watched_, [&] { register_driver(this, [this] { store_at_exit(); }); });
}

void Placement::store_at_exit() noexcept {
  for (const Member& member : members_) {
    if (member.device.started()) {
      member.device.drain();
    }
  }
  collect();
  quietly([&] {
    const std::lock_guard lock(kernels_mutex_);
    for (KernelSites* kernel : kernels_) {
      store(*kernel);
    }
    store_calibrations();
  });
}

// ---- Measuring ----

Receiver Placement::receiver_for(Ticket ticket, double amount) {
  return {.sink = shared_from_this(), .tag = std::bit_cast<uint64_t>(ticket), .amount = amount};
}

void Placement::take(const Span& span, const Receiver& receiver) noexcept {
  planner()->take_sample(std::bit_cast<Ticket>(receiver.tag), receiver.amount, span.seconds);
}

void Placement::collect(const Device* awaited) noexcept {
  for (const Member& member : members_) {
    Device& device = member.device;
    if (!device.started() || device.failed()) {
      continue;
    }
    if (&device == awaited) {
      device.drain();
    }
    device.timer().poll();
  }
}

bool Placement::needs_calibration(const Device& device) const {
  const pp_tuning tuning = context_.tuning();
  const Member& member = members_[device.rank()];
  return !member.is_calibrated &&
         (tuning == PP_TUNING_AHEAD || (tuning == PP_TUNING_ON && !member.has_stored_calibration));
}

void Placement::calibrate(Device& device) noexcept {
  if (!needs_calibration(device) || !device.started() || device.failed() || !device.is_idle() ||
      members_[device.rank()].is_calibrated.exchange(true)) {
    return;
  }
  quietly([&] {
    log(PP_LOG_INFO, "calibrating ", device.id());
    watch_exit();
    const Calibration found = runtime::calibrate(device);
    amend(device, [&](Calibration& known) {
      known.launch = found.launch;
      known.round_trip = found.round_trip;
      known.empty_span = found.empty_span;
      known.seconds_per_byte = found.seconds_per_byte;
    });
  });
}

double Placement::predict(Kernel& kernel, const Device& device, const pp_work& work) {
  prepare(kernel);
  collect();
  const Access access = planner();
  return extrapolate(kernel.sites(), device.rank(), work);
}

Profile Placement::profile_of(const Device& device) {
  load_calibrations();
  return planner()->profiles()[device.rank()];
}

KernelSites::~KernelSites() {
  if (Context* owner = context) {
    owner->placement().retire(*this);
  }
}

}  // namespace pp::runtime

#include "placement/placer.hpp"

#include <limits>

#include "kernel/launch.hpp"
#include "placement/estimate.hpp"
#include "support/log.hpp"

namespace pp::runtime {
namespace {

// A plugin's messages already start with their device.
std::string_view without_id(std::string_view message, const Device& device) {
  const std::string prefix = device.id() + ": ";
  return message.substr(message.starts_with(prefix) ? prefix.size() : 0);
}

class Placer {
 public:
  explicit Placer(Launch& launch) : launch_(launch) { describe_memory(); }

  Device& run_on(Device& device);
  Device& run_anywhere();

 private:
  void describe_memory();
  void describe_demand();
  void take_snapshot();
  double transfer_seconds(const Device& device) const;
  void refuse(size_t rank, SharedVerdict refusal);
  void explain(const Device& chosen) const;
  [[noreturn]] void raise_no_device() const;

  Launch& launch_;
  Kernel& kernel_ = launch_.kernel();
  const pp_launch_desc& desc_ = launch_.desc();
  Arena& arena_ = launch_.arena();
  const std::span<const std::unique_ptr<Device>> devices_ = kernel_.context().devices();
  const std::span<const Argument> arguments_ = launch_.arguments();
  const std::span<const BufferUse> uses_ = launch_.uses();
  Demand demand_;
  std::span<Prospect> prospects_;
  std::span<Estimate> estimates_;
  ArenaObjects<SharedVerdict> refusals_;
};

void Placer::describe_memory() {
  for (const BufferUse& use : uses_) {
    // Imported memory needs no room at home. Elsewhere, Residency finds out whether it fits.
    const uint64_t bytes = use.buffer->is_imported() ? 0 : use.buffer->footprint(use.window());
    demand_.footprint += bytes;
    demand_.largest_buffer = std::max(demand_.largest_buffer, bytes);
  }
}

// The rest of what placement needs.
void Placer::describe_demand() {
  prospects_ = arena_.take<Prospect>(devices_.size());
  estimates_ = arena_.take<Estimate>(devices_.size());
  demand_.work = desc_.work;
  demand_.trip_count = desc_.trip_count;
  if (desc_.work.bytes == 0) {
    for (const Argument& argument : arguments_) {
      demand_.work.bytes += static_cast<double>(argument.touched.size());
    }
  }
}

// ---- Choosing a device ----

Device& Placer::run_on(Device& device) {
  kernel_.context().check_owns(device);
  if (desc_.explain != nullptr) {
    describe_demand();
    take_snapshot();
    place(demand_, prospects_, estimates_);
  }
  const char* shortage = memory_refusal(demand_, device.model());
  const SharedVerdict failure =
      shortage == nullptr
          ? launch_.attempt(device)
          : make_refusal({PP_ERROR_OUT_OF_MEMORY,
                          concat(shortage, " (it uses ", demand_.footprint, " bytes)")});
  if (failure && failure->refusal) {
    fail(failure->refusal->status(), "kernel '", kernel_.name(), "' cannot run on ", device.id(),
         ": ", without_id(failure->refusal->what(), device));
  }
  explain(device);
  return device;
}

Device& Placer::run_anywhere() {
  describe_demand();
  take_snapshot();
  while (const std::optional<size_t> choice = place(demand_, prospects_, estimates_)) {
    Device& device = *devices_[*choice];
    SharedVerdict failure = launch_.attempt(device);
    if (!failure) {
      explain(device);
      return device;
    }
    refuse(*choice, std::move(failure));
    log(PP_LOG_INFO, "kernel '", kernel_.name(), "' cannot run on ", device.id(), ": ",
        without_id(prospects_[*choice].refusal, device));
  }
  raise_no_device();
}

void Placer::take_snapshot() {
  refusals_.create(arena_, devices_.size());
  for (const std::unique_ptr<Device>& device : devices_) {
    Kernel::Readiness readiness = kernel_.readiness(*device, desc_.key);
    prospects_[device->rank()] = {
        .model = &device->model(), .started = device->started(), .compiled = readiness.has_code};
    if (readiness.refusal) {
      refuse(device->rank(), std::move(readiness.refusal));
    }
  }
  const BufferLocks locks(uses_);
  for (size_t rank = 0; rank < devices_.size(); ++rank) {
    const Device& device = *devices_[rank];
    Prospect& prospect = prospects_[rank];
    if (prospect.refusal != nullptr) {
      continue;
    }
    if (device.failed()) {
      prospect.refusal = device.failure().c_str();
    } else {
      prospect.transfer_seconds = transfer_seconds(device);
    }
  }
}

double Placer::transfer_seconds(const Device& device) const {
  const std::span downloads = arena_.take<uint64_t>(devices_.size());
  std::ranges::fill(downloads, 0);
  double bytes = 0;
  for (const auto& [buffer, view_offset, touched, access] : arguments_) {
    if (buffer == nullptr) {
      continue;
    }
    const double trips = buffer->is_away(device) ? std::max(1.0, desc_.trip_count) : 1;
    const bool returns = writes(access) &&
                         (buffer->is_away(device) || (buffer->is_borrowed() && !device.in_place()));
    bytes += trips * static_cast<double>(buffer->count_missing(device, touched, access, downloads) +
                                         (returns ? touched.size() : 0));
  }
  double seconds = bytes / device.model().link_bytes_per_second;
  for (const std::unique_ptr<Device>& holder : devices_) {
    seconds +=
        static_cast<double>(downloads[holder->rank()]) / holder->model().link_bytes_per_second;
  }
  return seconds;
}

void Placer::refuse(size_t rank, SharedVerdict refusal) {
  prospects_[rank].refusal = refusal->refusal ? refusal->refusal->what() : "";
  refusals_.span()[rank] = std::move(refusal);
}

void Placer::explain(const Device& chosen) const {
  for (size_t rank = 0; desc_.explain != nullptr && rank < devices_.size(); ++rank) {
    const Estimate& estimate = estimates_[rank];
    const pp_candidate candidate{.struct_size = sizeof(candidate),
                                 .device = devices_[rank].get(),
                                 .chosen = rank == chosen.rank(),
                                 .refusal = estimate.refusal,
                                 .startup_seconds = estimate.startup_seconds,
                                 .transfer_seconds = estimate.transfer_seconds,
                                 .run_seconds = estimate.run_seconds,
                                 .reason = ""};
    desc_.explain(desc_.explain_user, &candidate);
  }
}

// The status is that of the best device that was fit for the kernel, and then failed.
void Placer::raise_no_device() const {
  const std::string opening = concat("no device can run kernel '", kernel_.name(), "':");
  if (devices_.empty()) {
    fail(PP_ERROR_NO_DEVICE, opening, " ", kernel_.context().explain_no_device());
  }
  pp_status status = PP_ERROR_NO_DEVICE;
  const auto reason_of = [&](size_t rank) {
    return without_id(estimates_[rank].refusal, *devices_[rank]);
  };
  std::string reasons;
  std::string ids;
  bool is_unanimous = true;
  for (size_t rank = 0; rank < devices_.size(); ++rank) {
    const Device& device = *devices_[rank];
    const SharedVerdict& verdict = refusals_.span()[rank];
    reasons += concat("\n  ", device.id(), ": ", reason_of(rank));
    ids += concat(rank == 0 ? " " : ", ", device.id());
    is_unanimous = is_unanimous && reason_of(rank) == reason_of(0);
    pp_status cause = device.failed() ? PP_ERROR_DEVICE : PP_ERROR_OUT_OF_MEMORY;
    if (verdict && verdict->refusal) {
      cause = verdict->refusal->status();
    }
    if (status == PP_ERROR_NO_DEVICE && cause != PP_ERROR_UNSUPPORTED) {
      status = cause;
    }
  }
  fail(status, opening, is_unanimous ? concat(ids, ": ", reason_of(0)) : reasons,
       status == PP_ERROR_NO_DEVICE ? kernel_.context().list_unusable_plugins() : "");
}

}  // namespace

Placed launch_kernel(Kernel& kernel, const pp_launch_desc& desc, bool /*is_replayed*/) {
  auto* pinned = static_cast<Device*>(desc.device);
  if (pinned == nullptr && (desc.flags & PP_LAUNCH_ANY_DEVICE) == 0) {
    pinned = kernel.context().pinned_device();
  }
  Arena arena;
  Launch launch(kernel, desc, arena);
  Placer placer(launch);
  return {pinned != nullptr ? &placer.run_on(*pinned) : &placer.run_anywhere()};
}

uint64_t rounds_before_review(std::span<const Placed>) {
  return std::numeric_limits<uint64_t>::max();
}

void note_replay(std::span<const Placed>, uint64_t, Receivers&) {}

}  // namespace pp::runtime

#include "placement/placer.hpp"

#include <numeric>
#include <utility>

#include "kernel/launch.hpp"
#include "placement/placement.hpp"
#include "support/log.hpp"

namespace pp::runtime {
namespace {

// A plugin's messages already start with their device.
std::string_view without_id(std::string_view message, const Device& device) {
  const std::string prefix = device.id() + ": ";
  return message.substr(message.starts_with(prefix) ? prefix.size() : 0);
}

// Whatever a caller gives, the planner's arithmetic stays finite.
double figure(double value, double least) {
  constexpr double kLargest = 1e30;
  return value > least ? std::min(value, kLargest) : least;
}

class Placer {
 public:
  Placer(Launch& launch, bool is_replayed);

  Placed run_on(Device& device);
  Placed run_anywhere();

 private:
  std::span<const Use> describe_uses();
  pp_work describe_work() const;
  const char* memory_refusal(const Device& device) const;
  const char* find_refusal(const Device& device) const;

  std::optional<Booking> book_if_settled();
  std::optional<Booking> decide();
  void take_snapshot();
  void find_gaps(const Device& device, std::span<Gap> gaps, std::span<uint64_t> downloads) const;
  void refuse(size_t rank, SharedVerdict refusal);
  SharedVerdict attempt(const Booking& booking);
  SharedVerdict make_ready(Device& device);
  void explain(size_t chosen) const;
  [[noreturn]] void raise_no_device() const;

  Launch& launch_;
  Kernel& kernel_ = launch_.kernel();
  const pp_launch_desc& desc_ = launch_.desc();
  Arena& arena_ = launch_.arena();
  const std::span<const std::unique_ptr<Device>> devices_ = kernel_.context().devices();
  Placement& placement_ = kernel_.context().placement();
  uint64_t footprint_ = 0;  // of all its buffers on a device
  uint64_t largest_buffer_ = 0;
  const std::span<const Use> uses_ = describe_uses();
  const Request request_;
  Site* site_ = nullptr;
  const Device* pinned_ = nullptr;

  // By device rank, and empty on a warm launch.
  std::span<Prospect> prospects_;
  ArenaObjects<Estimate> estimates_;
  ArenaObjects<SharedVerdict> refusals_;  // which own the prospects' reasons
};

// ---- Describing the launch ----

Placer::Placer(Launch& launch, bool is_replayed)
    : launch_(launch),
      request_{kernel_.sites(), describe_work(), figure(desc_.trip_count, 1), is_replayed, uses_} {
  for (const BufferUse& use : launch.uses()) {
    // Imported memory needs no room at home. Elsewhere, Residency finds out whether it fits.
    const uint64_t bytes = use.buffer->is_imported() ? 0 : use.buffer->footprint(use.window());
    footprint_ += bytes;
    largest_buffer_ = std::max(largest_buffer_, bytes);
  }
  placement_.prepare(kernel_);
}

std::span<const Use> Placer::describe_uses() {
  const std::span uses = arena_.take<Use>(launch_.arguments().size());
  size_t count = 0;
  for (const Argument& argument : launch_.arguments()) {
    if (Buffer* buffer = argument.buffer) {
      uses[count++] = {.trail = &buffer->trail(),
                       .bytes = static_cast<double>(argument.touched.size()),
                       .reads = reads(argument.access),
                       .writes = writes(argument.access),
                       .is_borrowed = buffer->is_borrowed(),
                       .is_mailbox = buffer->is_mailbox()};
    }
  }
  return uses.first(count);
}

pp_work Placer::describe_work() const {
  pp_work work{figure(desc_.work.bytes, 0), figure(desc_.work.operations, 0),
               figure(desc_.work.fp64_operations, 0), figure(desc_.work.parallelism, 0)};
  if (work.bytes == 0) {
    for (const Use& use : uses_) {
      work.bytes += use.bytes;
    }
  }
  // Launches over the same bytes may still differ in size.
  if (work.operations + work.fp64_operations == 0) {
    work.operations = 1;
    for (const uint64_t lanes : desc_.extent) {
      work.operations *= static_cast<double>(std::max<uint64_t>(lanes, 1));
    }
  }
  return work;
}

const char* Placer::memory_refusal(const Device& device) const {
  if (footprint_ > device.model().memory_limit) {
    return "the launch needs more memory than the device has, or than PP_MEMORY_LIMIT allows";
  }
  if (largest_buffer_ > device.model().max_allocation) {
    return "a buffer needs more memory than the device's max_allocation";
  }
  return nullptr;
}

const char* Placer::find_refusal(const Device& device) const {
  if (device.failed()) {
    return device.failure().c_str();
  }
  if (&device != pinned_) {
    if (device.original() != nullptr) {
      return "it is a logical device";
    }
    if (const char* reason = kernel_.why_avoided(device)) {
      return reason;
    }
  }
  return memory_refusal(device);
}

void Placer::take_snapshot() {
  prospects_ = arena_.take<Prospect>(devices_.size());
  estimates_.create(arena_, devices_.size());
  refusals_.create(arena_, devices_.size());
  for (const std::unique_ptr<Device>& device : devices_) {
    Kernel::Readiness readiness = kernel_.readiness(*device, desc_.key);
    prospects_[device->rank()] = {
        .refusal = find_refusal(*device),
        .is_started = device->started(),
        .has_code = readiness.has_code,
        .needs_calibration = !device->started() && placement_.needs_calibration(*device)};
    if (readiness.refusal) {
      refuse(device->rank(), std::move(readiness.refusal));
    }
  }
  const std::span downloads = arena_.take<uint64_t>(devices_.size());
  const BufferLocks locks(launch_.uses());
  for (const std::unique_ptr<Device>& device : devices_) {
    const std::span gaps = arena_.take<Gap>(uses_.size());
    find_gaps(*device, gaps, downloads);
    prospects_[device->rank()].gaps = gaps;
  }
}

void Placer::find_gaps(const Device& device, std::span<Gap> gaps,
                       std::span<uint64_t> downloads) const {
  auto gap = gaps.begin();
  for (const Argument& argument : launch_.arguments()) {
    const Buffer* buffer = argument.buffer;
    if (buffer == nullptr) {
      continue;
    }
    std::ranges::fill(downloads, 0);
    const uint64_t upload =
        buffer->count_missing(device, argument.touched, argument.access, downloads);
    const auto holder = std::ranges::max_element(downloads) - downloads.begin();
    *gap++ = {
        .upload = static_cast<double>(upload),
        .download = std::reduce(downloads.begin(), downloads.end(), 0.0),
        .holder = static_cast<uint32_t>(holder),
        .home = buffer->home() != nullptr ? static_cast<uint32_t>(buffer->home()->rank()) : kHost};
  }
}

void Placer::refuse(size_t rank, SharedVerdict refusal) {
  prospects_[rank].refusal = refusal->refusal ? refusal->refusal->what() : "";
  refusals_.span()[rank] = std::move(refusal);
}

// ---- Choosing a device ----

Placed Placer::run_on(Device& device) {
  kernel_.context().check_owns(device);
  pinned_ = &device;
  if (const char* shortage = memory_refusal(device)) {
    fail(PP_ERROR_OUT_OF_MEMORY, "kernel '", kernel_.name(), "' cannot run on ", device.id(), ": ",
         shortage, " (it uses ", footprint_, " bytes)");
  }
  if (desc_.explain != nullptr) {
    take_snapshot();
  }
  const Booking booking = [&] {
    const auto planner = placement_.planner();
    site_ = &planner->site_of(request_.kernel, request_.work);
    if (desc_.explain != nullptr) {
      planner->assess(request_, *site_, prospects_, estimates_.span(), device.rank(), true);
    }
    return planner->book(request_, *site_, device.rank(), true);
  }();
  if (const SharedVerdict failure = attempt(booking); failure && failure->refusal) {
    fail(failure->refusal->status(), "kernel '", kernel_.name(), "' cannot run on ", device.id(),
         ": ", without_id(failure->refusal->what(), device));
  }
  explain(device.rank());
  return {&device, site_};
}

Placed Placer::run_anywhere() {
  if (desc_.explain != nullptr) {
    take_snapshot();
  }
  std::optional<Booking> booking = book_if_settled();
  while (booking || (booking = decide())) {
    Device& device = *devices_[booking->rank];
    SharedVerdict failure = attempt(*booking);
    if (!failure) {
      explain(device.rank());
      return {&device, site_};
    }
    if (prospects_.empty()) {
      take_snapshot();
    }
    refuse(device.rank(), std::move(failure));
    log(PP_LOG_INFO, "kernel '", kernel_.name(), "' cannot run on ", device.id(), ": ",
        without_id(prospects_[device.rank()].refusal, device));
    booking.reset();
  }
  raise_no_device();
}

std::optional<Booking> Placer::book_if_settled() {
  const auto planner = placement_.planner();
  site_ = &planner->site_of(request_.kernel, request_.work);
  const std::optional<size_t> rank = planner->settled(request_, *site_);
  if (!rank || find_refusal(*devices_[*rank]) != nullptr) {
    return std::nullopt;
  }
  if (desc_.explain != nullptr) {
    planner->assess(request_, *site_, prospects_, estimates_.span(), *rank, false);
  }
  return planner->book(request_, *site_, *rank, false);
}

std::optional<Booking> Placer::decide() {
  const std::optional<size_t> awaited = placement_.planner()->awaited_device(*site_);
  placement_.collect(awaited ? devices_[*awaited].get() : nullptr);
  for (const std::unique_ptr<Device>& device : devices_) {
    placement_.calibrate(*device);
  }
  if (prospects_.empty()) {
    take_snapshot();
  }
  while (true) {
    size_t rank = 0;
    {
      const auto planner = placement_.planner();
      const std::optional<size_t> choice =
          planner->decide(request_, *site_, prospects_, estimates_.span());
      if (!choice) {
        return std::nullopt;
      }
      rank = *choice;
      if (!std::exchange(prospects_[rank].needs_calibration, false)) {
        return planner->book(request_, *site_, rank, false);
      }
    }
    if (SharedVerdict refusal = make_ready(*devices_[rank])) {
      refuse(rank, std::move(refusal));
    }
    placement_.calibrate(*devices_[rank]);
    prospects_[rank].is_started = true;
    prospects_[rank].has_code = true;
  }
}

void Placer::explain(size_t chosen) const {
  for (size_t rank = 0; desc_.explain != nullptr && rank < devices_.size(); ++rank) {
    const Estimate& estimate = estimates_.span()[rank];
    const bool can_serve = estimate.refusal == nullptr;
    const pp_candidate candidate{.struct_size = sizeof(candidate),
                                 .device = devices_[rank]->id().c_str(),
                                 .chosen = rank == chosen,
                                 .can_serve = can_serve,
                                 .reason = can_serve ? estimate.reason : estimate.refusal,
                                 .predicted_seconds = estimate.total(),
                                 .startup_seconds = estimate.startup_seconds,
                                 .transfer_seconds = estimate.transfer_seconds,
                                 .run_seconds = estimate.run_seconds,
                                 .company_seconds = estimate.company_seconds,
                                 .roofline_seconds = estimate.roofline_seconds,
                                 .measured_seconds = estimate.measured_seconds,
                                 .samples = estimate.samples};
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
    return without_id(prospects_[rank].refusal, *devices_[rank]);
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
    pp_status cause = device.failed()                          ? PP_ERROR_DEVICE
                      : kernel_.why_avoided(device) != nullptr ? PP_ERROR_UNSUPPORTED
                                                               : PP_ERROR_OUT_OF_MEMORY;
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

// ---- Running ----

SharedVerdict Placer::attempt(const Booking& booking) {
  Device& device = *devices_[booking.rank];
  if (booking.is_first) {
    if (SharedVerdict refusal = make_ready(device)) {
      return refusal;
    }
  }
  if (booking.is_trial) {
    ++device.statistics().trials;
  }
  const Receiver sample = booking.wants_sample
                              ? placement_.receiver_for(booking.ticket, amount_of(request_.work))
                              : Receiver();
  SharedVerdict refusal = launch_.attempt(device, booking.wants_sample ? &sample : nullptr);
  if (refusal && refusal->refusal && refusal->refusal->status() == PP_ERROR_OUT_OF_MEMORY) {
    placement_.planner()->note_shortage(*site_, booking.rank);
  } else if (launch_.is_trial()) {
    placement_.planner()->note_variant_trial(*site_);
  } else if (booking.is_clocked) {
    placement_.planner()->note_enqueued();
  }
  return refusal;
}

// Starts the device and compiles, if need be, and learns how long those take.
SharedVerdict Placer::make_ready(Device& device) {
  const Statistics& totals = device.statistics();
  const bool was_started = device.started();
  const double startup_before = totals.startup_seconds;
  const uint64_t compiles_before = totals.compiles;
  const Clock::time_point start = Clock::now();
  SharedVerdict verdict = kernel_.verdict(device, desc_);
  if (verdict->refusal) {
    return verdict;
  }
  const double startup = totals.startup_seconds - startup_before;
  // Not only the plugin's compile: some drivers do most of the work as they load its result.
  const double compile =
      std::max(std::chrono::duration<double>(Clock::now() - start).count() - startup, 0.0);
  placement_.watch_exit();
  if (!was_started) {
    placement_.amend(device, [&](Calibration& known) { known.startup.add(startup); });
  }
  if (totals.compiles == compiles_before + 1) {
    placement_.amend(device, [&](Calibration& known) { known.compile.add(compile); });
  }
  return nullptr;
}

}  // namespace

Placed launch_kernel(Kernel& kernel, const pp_launch_desc& desc, bool is_replayed) {
  auto* pinned = static_cast<Device*>(desc.device);
  if (pinned == nullptr && (desc.flags & PP_LAUNCH_ANY_DEVICE) == 0) {
    pinned = kernel.context().pinned_device();
  }
  Arena arena;
  Launch launch(kernel, desc, arena);
  Placer placer(launch, is_replayed);
  return pinned != nullptr ? placer.run_on(*pinned) : placer.run_anywhere();
}

void launch_piece(Kernel& kernel, const pp_launch_desc& desc,
                  std::span<const pp_piece_touch> touches) {
  require(desc.device != nullptr, "a piece of kernel '", kernel.name(), "' names no device");
  Arena arena;
  Launch launch(kernel, desc, arena);
  launch.narrow(touches);
  Placer(launch, false).run_on(*static_cast<Device*>(desc.device));
}

}  // namespace pp::runtime

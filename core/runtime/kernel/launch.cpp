// Locks are taken in this order: the launch's buffers by address, then the device's queue.
// Providers, compilers and driver start-up run before any of them.
#include "kernel/launch.hpp"

#include <chrono>
#include <thread>

#include "kernel/placement.hpp"
#include "kernel/plan_runner.hpp"
#include "memory/residency.hpp"
#include "support/log.hpp"
#include "support/sized.hpp"

namespace pp::runtime {
namespace {

// A launch's lists live on the stack. This holds those of about a hundred arguments.
constexpr size_t kArenaBytes = 12288;
constexpr std::chrono::microseconds kContentionPause{100};

struct Argument {
  Buffer* buffer = nullptr;  // null if the launch touches nothing of it
  uint64_t view_offset = 0;
  Range touched;  // from the start of the buffer
  pp_access access = PP_ACCESS_READ;
};

class BufferLocks {
 public:
  explicit BufferLocks(std::span<const BufferUse> uses) : uses_(uses) {
    for (const BufferUse& use : uses_) {
      use.buffer->mutex().lock();
    }
  }
  BufferLocks(const BufferLocks&) = delete;
  BufferLocks& operator=(const BufferLocks&) = delete;
  ~BufferLocks() {
    for (const BufferUse& use : uses_) {
      use.buffer->mutex().unlock();
    }
  }

 private:
  std::span<const BufferUse> uses_;
};

// A plugin's messages already start with their device.
std::string_view without_id(std::string_view message, const Device& device) {
  const std::string prefix = device.id() + ": ";
  return message.substr(message.starts_with(prefix) ? prefix.size() : 0);
}

class Launch {
 public:
  Launch(Kernel& kernel, const pp_launch_desc& desc, std::pmr::memory_resource* arena);

  Device& run_on(Device& device);
  Device& run_anywhere();

 private:
  Argument read_argument(size_t index) const;
  void add_use(const Argument& argument);
  void describe_demand();

  void take_snapshot();
  void refuse(size_t rank, SharedVerdict refusal);
  void explain(const Device& chosen) const;
  [[noreturn]] void raise_no_device() const;

  SharedVerdict attempt(Device& device, SharedVerdict verdict);
  void check_plan(const Plan& plan) const;
  bool try_run(Device& device, const LoadedPlan& loaded);
  void enqueue(Device& device, const LoadedPlan& loaded, std::span<const Block> scratch);

  Kernel& kernel_;
  const pp_launch_desc& desc_;
  std::pmr::memory_resource* const arena_;
  const std::span<const std::unique_ptr<Device>> devices_;
  std::pmr::vector<Argument> arguments_{arena_};
  std::pmr::vector<BufferUse> uses_{arena_};  // by address
  Demand demand_;
  bool enqueuing_ = false;  // past this point there is no falling back

  // By device rank.
  std::pmr::vector<SharedVerdict> verdicts_{arena_};
  std::pmr::vector<Prospect> prospects_{arena_};
  std::pmr::vector<Estimate> estimates_{arena_};
};

// ---- Reading the description ----

Launch::Launch(Kernel& kernel, const pp_launch_desc& desc, std::pmr::memory_resource* arena)
    : kernel_(kernel), desc_(desc), arena_(arena), devices_(kernel.context().devices()) {
  const size_t count = read_array(desc.arguments, desc.argument_count, "arguments").size();
  require(count == kernel.parameters().size(), "kernel '", kernel.name(), "' takes ",
          kernel.parameters().size(), " arguments, but the launch gives ", count);
  require(desc.scalars != nullptr || desc.scalars_size == 0, "the launch's scalars are NULL");
  require(desc.scalars_size <= PP_MAX_SCALAR_BYTES, "the launch has ", desc.scalars_size,
          " bytes of scalars, and the limit is ", PP_MAX_SCALAR_BYTES);
  arguments_.reserve(count);
  uses_.reserve(count);
  for (size_t i = 0; i < count; ++i) {
    try {
      arguments_.push_back(read_argument(i));
    } catch (const Error& error) {
      fail(error.status(), "argument ", i, " of kernel '", kernel.name(), "': ", error.what());
    }
    add_use(arguments_.back());
  }
  describe_demand();
}

Argument Launch::read_argument(size_t index) const {
  const pp_view& view = desc_.arguments[index];
  const pp_touch touch = desc_.touches != nullptr
                             ? desc_.touches[index]
                             : pp_touch{0, view.size, kernel_.parameters()[index]};
  if (touch.size == 0) {
    return {};
  }
  check_access(touch.access);
  require(touch.offset <= view.size && touch.size <= view.size - touch.offset, "it touches ",
          touch.size, " bytes at offset ", touch.offset, " of a view of ", view.size, " bytes");
  auto* buffer = static_cast<Buffer*>(view.buffer);
  require(buffer != nullptr, "its view has a size but no buffer");
  require(&buffer->context() == &kernel_.context(), "its buffer belongs to another context");
  const uint64_t begin = buffer->checked_range(view.offset, view.size).begin + touch.offset;
  return {buffer, view.offset, {begin, begin + touch.size}, touch.access};
}

void Launch::add_use(const Argument& argument) {
  if (argument.buffer == nullptr) {
    return;
  }
  const auto at = std::ranges::lower_bound(uses_, argument.buffer, {}, &BufferUse::buffer);
  if (at != uses_.end() && at->buffer == argument.buffer) {
    at->touched = hull(at->touched, argument.touched);
  } else {
    uses_.insert(at, {argument.buffer, argument.touched});
  }
}

void Launch::describe_demand() {
  demand_ = {.work = desc_.work,
             .other_work = desc_.other_work,
             .other_launches = desc_.other_launches,
             .host_bytes = desc_.host_bytes,
             .trip_count = desc_.trip_count};
  if (desc_.work.bytes == 0) {
    for (const Argument& argument : arguments_) {
      demand_.work.bytes += static_cast<double>(argument.touched.size());
    }
  }
  for (const BufferUse& use : uses_) {
    const uint64_t bytes = use.buffer->footprint(use.window());
    demand_.footprint += bytes;
    demand_.largest_buffer = std::max(demand_.largest_buffer, bytes);
  }
  if (const Device* last = kernel_.last_device()) {
    demand_.last_device = last->rank();
  }
}

// ---- Choosing a device ----

Device& Launch::run_on(Device& device) {
  kernel_.context().check_owns(device);
  if (desc_.explain != nullptr) {
    take_snapshot();
    place(demand_, prospects_, estimates_);
  }
  const char* shortage = memory_refusal(demand_, device.model());
  const SharedVerdict failure =
      shortage == nullptr
          ? attempt(device, nullptr)
          : make_refusal({PP_ERROR_OUT_OF_MEMORY,
                          concat(shortage, " (it uses ", demand_.footprint, " bytes)")});
  if (failure && failure->refusal) {
    fail(failure->refusal->status(), "kernel '", kernel_.name(), "' cannot run on ", device.id(),
         ": ", without_id(failure->refusal->what(), device));
  }
  explain(device);
  return device;
}

Device& Launch::run_anywhere() {
  take_snapshot();
  while (const std::optional<size_t> choice = place(demand_, prospects_, estimates_)) {
    Device& device = *devices_[*choice];
    SharedVerdict failure = attempt(device, std::move(verdicts_[*choice]));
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

void Launch::take_snapshot() {
  verdicts_.resize(devices_.size());
  prospects_.resize(devices_.size());
  estimates_.resize(devices_.size());
  kernel_.known_verdicts(desc_.key, verdicts_);
  const BufferLocks locks(uses_);
  for (size_t rank = 0; rank < devices_.size(); ++rank) {
    const Device& device = *devices_[rank];
    const SharedVerdict& verdict = verdicts_[rank];
    Prospect& prospect = prospects_[rank];
    prospect = {.model = &device.model(), .started = device.started(), .compiled = bool{verdict}};
    if (verdict && verdict->refusal) {
      prospect.refusal = verdict->refusal->what();
    } else if (device.failed()) {
      prospect.refusal = device.failure().c_str();
    } else {
      for (const auto& [buffer, view_offset, touched, access] : arguments_) {
        if (buffer != nullptr) {
          prospect.transfer_seconds += buffer->transfer_seconds(device, touched, access);
        }
      }
    }
  }
}

void Launch::refuse(size_t rank, SharedVerdict refusal) {
  prospects_[rank].refusal = refusal->refusal ? refusal->refusal->what() : "";
  verdicts_[rank] = std::move(refusal);
}

void Launch::explain(const Device& chosen) const {
  for (size_t rank = 0; desc_.explain != nullptr && rank < devices_.size(); ++rank) {
    const Estimate& estimate = estimates_[rank];
    const pp_candidate candidate{.struct_size = sizeof(candidate),
                                 .device = devices_[rank].get(),
                                 .chosen = rank == chosen.rank(),
                                 .refusal = estimate.refusal,
                                 .startup_seconds = estimate.startup_seconds,
                                 .transfer_seconds = estimate.transfer_seconds,
                                 .run_seconds = estimate.run_seconds};
    desc_.explain(desc_.explain_user, &candidate);
  }
}

// The status is that of the best device that was fit for the kernel, and then failed.
void Launch::raise_no_device() const {
  const std::string opening = concat("no device can run kernel '", kernel_.name(), "':");
  if (devices_.empty()) {
    fail(PP_ERROR_NO_DEVICE, opening, " ", kernel_.context().explain_no_device());
  }
  pp_status status = PP_ERROR_NO_DEVICE;
  std::string reasons;
  for (size_t rank = 0; rank < devices_.size(); ++rank) {
    const Device& device = *devices_[rank];
    const SharedVerdict& verdict = verdicts_[rank];
    reasons += concat("\n  ", device.id(), ": ", without_id(estimates_[rank].refusal, device));
    pp_status cause = device.failed() ? PP_ERROR_DEVICE : PP_ERROR_OUT_OF_MEMORY;
    if (verdict && verdict->refusal) {
      cause = verdict->refusal->status();
    }
    if (status == PP_ERROR_NO_DEVICE && cause != PP_ERROR_UNSUPPORTED) {
      status = cause;
    }
  }
  fail(status, opening, reasons);
}

// ---- Running ----

// Returns null once the launch is enqueued, or a refusal that left every buffer's data as it was.
SharedVerdict Launch::attempt(Device& device, SharedVerdict verdict) {
  if (!verdict) {
    verdict = kernel_.verdict(device, desc_);
  }
  if (!verdict->loaded) {
    return verdict;
  }
  const LoadedPlan& loaded = *verdict->loaded;
  check_plan(*loaded.plan);
  try {
    while (!try_run(device, loaded)) {
      std::this_thread::sleep_for(kContentionPause);
    }
  } catch (const Error& error) {
    if (enqueuing_ || !is_specific_to_device(error.status())) {
      throw;
    }
    return make_refusal(error);
  }
  kernel_.set_last_device(device);
  return nullptr;
}

void Launch::check_plan(const Plan& plan) const {
  require(constants_offset(desc_.scalars_size) + plan.largest_constants <= PP_MAX_SCALAR_BYTES,
          "the launch's scalars and the constants of plan '", plan.name, "' pass the limit of ",
          PP_MAX_SCALAR_BYTES, " bytes");
  for (size_t i = 0; i < arguments_.size(); ++i) {
    const Argument& argument = arguments_[i];
    const Range touched{argument.touched.begin - argument.view_offset,
                        argument.touched.end - argument.view_offset};
    require(plan.reach[i].empty() || touched.contains(plan.reach[i]), "a copy or fill of plan '",
            plan.name, "' reaches outside what the launch touches of argument ", i);
  }
}

bool Launch::try_run(Device& device, const LoadedPlan& loaded) {
  device.start();
  const BufferLocks locks(uses_);
  for (const Argument& argument : arguments_) {
    if (argument.buffer != nullptr) {
      argument.buffer->check_unmapped(argument.touched, argument.access);
    }
  }
  Residency residency(device, uses_, arena_);
  if (!residency.establish(loaded.plan->scratch_sizes)) {
    return false;
  }
  for (const Argument& argument : arguments_) {
    if (argument.buffer != nullptr) {
      argument.buffer->prepare(device, argument.touched, argument.access);
    }
  }
  enqueue(device, loaded, residency.scratch());
  return true;
}

void Launch::enqueue(Device& device, const LoadedPlan& loaded, std::span<const Block> scratch) {
  std::pmr::vector<pp_binding> slots(arena_);
  slots.reserve(arguments_.size() + scratch.size());
  for (const auto& [buffer, view_offset, touched, access] : arguments_) {
    slots.push_back(buffer != nullptr ? buffer->binding(device, view_offset) : pp_binding{});
  }
  for (const Block& block : scratch) {
    slots.push_back({block.memory, 0});
  }
  Timer* timer = (desc_.flags & PP_LAUNCH_TIMED) != 0 ? &kernel_.timer(device) : nullptr;

  const Device::Batch batch(device);
  if (timer != nullptr) {
    timer->begin(batch);
  }
  enqueuing_ = true;
  const uint64_t tick = ++device.statistics().launches;
  PlanRunner runner(device, batch, loaded, desc_, slots, arena_);
  const auto commit = [&] {
    for (const auto& [buffer, view_offset, touched, access] : arguments_) {
      if (buffer != nullptr && runner.has_enqueued()) {
        buffer->commit(device, touched, access, batch.serial(), tick);
      }
    }
  };
  try {
    runner.run();
  } catch (const Error&) {
    // A partial result stands. But what a lost device did in its own memory never happened.
    if (device.in_place() || !device.failed()) {
      commit();
    }
    throw;
  }
  commit();
  if (timer != nullptr) {
    timer->end(batch);
  }
}

}  // namespace

Device& launch_kernel(Kernel& kernel, const pp_launch_desc& desc) {
  auto* pinned = static_cast<Device*>(desc.device);
  if (pinned == nullptr && (desc.flags & PP_LAUNCH_ANY_DEVICE) == 0) {
    pinned = kernel.context().pinned_device();
  }
  std::array<std::byte, kArenaBytes> storage;
  std::pmr::monotonic_buffer_resource arena(storage.data(), storage.size(),
                                            std::pmr::new_delete_resource());
  Launch launch(kernel, desc, &arena);
  return pinned != nullptr ? launch.run_on(*pinned) : launch.run_anywhere();
}

}  // namespace pp::runtime

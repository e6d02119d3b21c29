// Locks are taken in this order: the launch's buffers by address, then the device's queue.
// Providers, compilers and driver start-up run before any of them.
#include "kernel/launch.hpp"

#include <thread>

#include "kernel/arguments.hpp"
#include "kernel/placement.hpp"
#include "kernel/plan_runner.hpp"
#include "memory/residency.hpp"
#include "support/log.hpp"
#include "support/sized.hpp"

namespace pp::runtime {
namespace {

// A plugin's messages already start with their device.
std::string_view without_id(std::string_view message, const Device& device) {
  const std::string prefix = device.id() + ": ";
  return message.substr(message.starts_with(prefix) ? prefix.size() : 0);
}

class Launch {
 public:
  Launch(Kernel& kernel, const pp_launch_desc& desc, Arena& arena);

  Device& run_on(Device& device);
  Device& run_anywhere();

 private:
  void describe_memory();
  void describe_demand();

  bool try_stay(Device& device);
  void take_snapshot();
  double transfer_seconds(const Device& device) const;
  void refuse(size_t rank, SharedVerdict refusal);
  void explain(const Device& chosen) const;
  [[noreturn]] void raise_no_device() const;

  SharedVerdict attempt(Device& device);
  bool can_fall_back(const Error& error) const;
  void check_plan(const Plan& plan) const;
  bool try_run(Device& device, const LoadedPlan& loaded);
  bool bind_if_ready(const Device& device);
  void prepare_and_bind(Device& device, const Residency& residency);
  void enqueue(Device& device, const LoadedPlan& loaded);
  void lose_results();

  Kernel& kernel_;
  const pp_launch_desc& desc_;
  Arena& arena_;
  const std::span<const std::unique_ptr<Device>> devices_;
  std::span<Argument> arguments_;
  std::span<BufferUse> uses_;    // by address, with room for one an argument
  std::span<pp_binding> slots_;  // for the arguments, and then the scratch
  Demand demand_;
  bool enqueued_ = false;  // past this point there is no falling back

  // By device rank.
  std::span<Prospect> prospects_;
  std::span<Estimate> estimates_;
  ArenaObjects<SharedVerdict> refusals_;  // which own the prospects' reasons
};

// ---- Reading the description ----

Launch::Launch(Kernel& kernel, const pp_launch_desc& desc, Arena& arena)
    : kernel_(kernel), desc_(desc), arena_(arena), devices_(kernel.context().devices()) {
  const size_t count = read_array(desc.arguments, desc.argument_count, "arguments").size();
  require(count == kernel.parameters().size(), "kernel '", kernel.name(), "' takes ",
          kernel.parameters().size(), " arguments, but the launch gives ", count);
  require(desc.scalars != nullptr || desc.scalars_size == 0, "the launch's scalars are NULL");
  require(desc.scalars_size <= PP_MAX_SCALAR_BYTES, "the launch has ", desc.scalars_size,
          " bytes of scalars, and the limit is ", PP_MAX_SCALAR_BYTES);
  arguments_ = arena.take<Argument>(count);
  uses_ = arena.take<BufferUse>(count).first(0);
  for (size_t i = 0; i < count; ++i) {
    try {
      arguments_[i] = read_argument(kernel, desc, i);
    } catch (const Error& error) {
      fail(error.status(), "argument ", i, " of kernel '", kernel.name(), "': ", error.what());
    }
    add_use(uses_, arguments_[i]);
  }
  describe_memory();
}

void Launch::describe_memory() {
  for (const BufferUse& use : uses_) {
    // Imported memory needs no room at home. Elsewhere, Residency finds out whether it fits.
    const uint64_t bytes = use.buffer->is_imported() ? 0 : use.buffer->footprint(use.window());
    demand_.footprint += bytes;
    demand_.largest_buffer = std::max(demand_.largest_buffer, bytes);
  }
}

// The rest of what placement needs.
void Launch::describe_demand() {
  prospects_ = arena_.take<Prospect>(devices_.size());
  estimates_ = arena_.take<Estimate>(devices_.size());
  demand_.work = desc_.work;
  demand_.other_work = desc_.other_work;
  demand_.other_launches = desc_.other_launches;
  demand_.host_bytes = desc_.host_bytes;
  demand_.trip_count = desc_.trip_count;
  if (desc_.work.bytes == 0) {
    for (const Argument& argument : arguments_) {
      demand_.work.bytes += static_cast<double>(argument.touched.size());
    }
  }
  if (const Device* last = kernel_.last_device()) {
    demand_.last_device = last->rank();
  }
}

// ---- Choosing a device ----

Device& Launch::run_on(Device& device) {
  kernel_.context().check_owns(device);
  if (desc_.explain != nullptr) {
    describe_demand();
    take_snapshot();
    place(demand_, prospects_, estimates_);
  }
  const char* shortage = memory_refusal(demand_, device.model());
  const SharedVerdict failure =
      shortage == nullptr
          ? attempt(device)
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
  describe_demand();
  if (demand_.last_device && desc_.explain == nullptr) {
    if (Device& last = *devices_[*demand_.last_device]; try_stay(last)) {
      return last;
    }
  }
  take_snapshot();
  while (const std::optional<size_t> choice = place(demand_, prospects_, estimates_)) {
    Device& device = *devices_[*choice];
    SharedVerdict failure = attempt(device);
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

// Most launches run where the previous one did. If that device wins even when moving the data to
// the others is taken to be free, the true cost need not be worked out.
bool Launch::try_stay(Device& device) {
  const SharedVerdict verdict = kernel_.glance(desc_.key, prospects_, device);
  if (!verdict || !verdict->loaded || device.failed()) {
    return false;
  }
  const BufferLocks locks(uses_);
  prospects_[device.rank()].transfer_seconds = transfer_seconds(device);
  if (place(demand_, prospects_, estimates_) != device.rank()) {
    return false;
  }
  check_plan(*verdict->loaded->plan);
  try {
    return try_run(device, *verdict->loaded);
  } catch (const Error& error) {
    if (!can_fall_back(error)) {
      throw;
    }
    return false;
  }
}

void Launch::take_snapshot() {
  refusals_.create(arena_, devices_.size());
  kernel_.survey(desc_.key, prospects_, refusals_.span());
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

double Launch::transfer_seconds(const Device& device) const {
  double seconds = 0;
  for (const auto& [buffer, view_offset, touched, access] : arguments_) {
    if (buffer != nullptr && buffer->is_away(device)) {
      seconds += std::max(1.0, desc_.trip_count) * buffer->visit_seconds(device, touched, access);
    } else if (buffer != nullptr) {
      seconds += buffer->transfer_seconds(device, touched, access);
    }
  }
  return seconds;
}

void Launch::refuse(size_t rank, SharedVerdict refusal) {
  prospects_[rank].refusal = refusal->refusal ? refusal->refusal->what() : "";
  refusals_.span()[rank] = std::move(refusal);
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

// ---- Running ----

// Returns null once the launch is enqueued, or a refusal that left every buffer's data as it was.
SharedVerdict Launch::attempt(Device& device) {
  SharedVerdict verdict = kernel_.verdict(device, desc_);
  if (!verdict->loaded) {
    return verdict;
  }
  const LoadedPlan& loaded = *verdict->loaded;
  check_plan(*loaded.plan);
  const auto lock_and_run = [&] {
    const BufferLocks locks(uses_);
    return try_run(device, loaded);
  };
  try {
    device.start();
    while (!lock_and_run()) {
      std::this_thread::sleep_for(kContentionPause);
    }
  } catch (const Error& error) {
    if (!can_fall_back(error)) {
      throw;
    }
    return make_refusal(error);
  }
  kernel_.set_last_device(device);
  return nullptr;
}

bool Launch::can_fall_back(const Error& error) const {
  return !enqueued_ && is_specific_to_device(error.status());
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

// Needs a started device and the buffers' locks. Returns false if other threads hold the room.
bool Launch::try_run(Device& device, const LoadedPlan& loaded) {
  const std::span<const uint64_t> scratch_sizes = loaded.plan->scratch_sizes;
  if (const size_t count = arguments_.size() + scratch_sizes.size(); slots_.size() != count) {
    slots_ = arena_.take<pp_binding>(count);
  }
  if (scratch_sizes.empty() && bind_if_ready(device)) {
    enqueue(device, loaded);
    return true;
  }
  for (const Argument& argument : arguments_) {
    if (argument.buffer != nullptr) {
      argument.buffer->check_unmapped(argument.touched, argument.access);
    }
  }
  Residency residency(device, uses_, scratch_sizes, arena_);
  if (!residency.establish()) {
    return false;
  }
  try {
    prepare_and_bind(device, residency);
    enqueue(device, loaded);
    for (const BufferUse& use : uses_) {
      if (use.buffer->is_away(device)) {
        use.buffer->return_home();
      }
    }
  } catch (...) {
    for (const BufferUse& use : uses_) {
      use.buffer->forget_visit();
    }
    throw;
  }
  return true;
}

void Launch::prepare_and_bind(Device& device, const Residency& residency) {
  auto slot = slots_.begin();
  for (const auto& [buffer, view_offset, touched, access] : arguments_) {
    if (buffer != nullptr) {
      buffer->prepare(device, touched, access);
    }
    *slot++ = buffer != nullptr ? buffer->binding(device, view_offset) : pp_binding{};
  }
  for (const Block& block : residency.scratch()) {
    *slot++ = {block.memory, 0};
  }
}

bool Launch::bind_if_ready(const Device& device) {
  auto slot = slots_.begin();
  for (const auto& [buffer, view_offset, touched, access] : arguments_) {
    if (buffer != nullptr && !buffer->is_ready(device, touched, access)) {
      return false;
    }
    *slot++ = buffer != nullptr ? buffer->binding(device, view_offset) : pp_binding{};
  }
  return true;
}

void Launch::enqueue(Device& device, const LoadedPlan& loaded) {
  Timer* timer = (desc_.flags & PP_LAUNCH_TIMED) != 0 ? &kernel_.timer(device) : nullptr;

  const Device::Batch batch(device);
  if (timer != nullptr) {
    timer->begin(batch);
  }
  const uint64_t tick = ++device.statistics().launches;
  PlanRunner runner(device, batch, loaded, desc_, slots_, arena_);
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
    enqueued_ = runner.has_enqueued();
    // What a lost device did in its own memory never happened.
    if (enqueued_ && (device.in_place() || !device.failed())) {
      commit();
      lose_results();
    }
    throw;
  }
  enqueued_ = true;
  commit();
  if (timer != nullptr) {
    timer->end(batch);
  }
}

void Launch::lose_results() {
  for (const Argument& argument : arguments_) {
    if (argument.buffer != nullptr && writes(argument.access)) {
      argument.buffer->lose(argument.touched);
    }
  }
}

}  // namespace

Device& launch_kernel(Kernel& kernel, const pp_launch_desc& desc) {
  auto* pinned = static_cast<Device*>(desc.device);
  if (pinned == nullptr && (desc.flags & PP_LAUNCH_ANY_DEVICE) == 0) {
    pinned = kernel.context().pinned_device();
  }
  Arena arena;
  Launch launch(kernel, desc, arena);
  return pinned != nullptr ? launch.run_on(*pinned) : launch.run_anywhere();
}

}  // namespace pp::runtime

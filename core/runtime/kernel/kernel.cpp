#include "kernel/kernel.hpp"

#include "memory/buffer.hpp"
#include "support/log.hpp"
#include "support/sized.hpp"
#include "tuning/tuner.hpp"

namespace pp::runtime {
namespace {

// For each device: enough for the levels of a multigrid cycle, and few enough to search in turn.
constexpr size_t kMemoSize = 32;

// Whether trying again would give the same failure.
bool is_lasting(pp_status status) {
  return status == PP_ERROR_UNSUPPORTED || status == PP_ERROR_COMPILE ||
         status == PP_ERROR_NOT_FOUND;
}

bool speaks(const std::vector<std::string>& dialects, const Device& device) {
  return std::ranges::find(dialects, device.record().dialect) != dialects.end();
}

std::string identify(const std::string& name, const Plan& plan) {
  CacheKey key("plan");
  key.add(name).add(plan.name);
  const auto add_numbers = [&](const auto& numbers) {
    key.add(std::string_view(reinterpret_cast<const char*>(std::data(numbers)),
                             std::size(numbers) * sizeof numbers[0]));
  };
  add_numbers(plan.scratch_sizes);
  for (const Step& step : plan.steps) {
    key.add(step.entry).add(step.constants);
    add_numbers(step.slots);
    add_numbers(step.group_size);
    add_numbers(step.groups);
    add_numbers(std::array<uint64_t, 6>{static_cast<uint64_t>(step.kind),
                                        step.covers_extent ? 1U : 0U, step.size, step.repeats,
                                        step.step_count, plan.flags});
    if (step.kind == PP_STEP_DISPATCH) {
      step.program->add_to(key);
    }
  }
  return key.digest();
}

}  // namespace

bool is_specific_to_device(pp_status status) {
  return is_lasting(status) || status == PP_ERROR_OUT_OF_MEMORY || status == PP_ERROR_DEVICE;
}

Kernel::Kernel(Context& context, const pp_kernel_desc& desc)
    : context_(context), name_(or_empty(desc.name)) {
  if (desc.identity != nullptr) {
    identity_ = CacheKey("kernel").add(desc.identity).digest();
  }
  const std::span accesses = read_array(desc.parameters, desc.parameter_count, "parameters");
  std::ranges::for_each(accesses, check_access);
  parameters_.assign(accesses.begin(), accesses.end());
  for (const pp_capability& requirement :
       read_array(desc.requirements, desc.requirement_count, "requirements")) {
    require(requirement.name != nullptr, "a requirement of kernel '", name_, "' has no name");
    requirements_.emplace_back(requirement.name, requirement.value);
  }
}

void Kernel::add_source(const char* dialect, const char* source, const char* entry,
                        uint32_t group_size) {
  const auto program =
      Ref<Program>::adopt(new Program(*context_, {.dialect = dialect, .code = source}));
  const pp_step step{.struct_size = sizeof(step),
                     .kind = PP_STEP_DISPATCH,
                     .program = program.get(),
                     .entry = entry,
                     .group_size = {group_size}};
  std::string name = concat(dialect, ":", or_empty(entry));
  if (group_size > 1 && program->dialect() != PP_DIALECT_C) {
    name += concat("-", group_size);
  }
  add_plan({.name = name.c_str(), .dialect = dialect, .steps = &step, .step_count = 1});
}

void Kernel::add_plan(const pp_plan& plan) {
  auto copy = std::make_shared<Plan>(*context_, parameters_.size(), plan);
  add_variant({.dialects = {copy->dialect}, .plan = copy, .digest = identify(name_, *copy)});
}

void Kernel::add_provider(const pp_provider& provider) {
  require(provider.provide != nullptr, "a provider needs a function");
  const bool proposes = provider.propose != nullptr;
  require(proposes == (provider.keep != nullptr) && proposes == (provider.drop != nullptr),
          "a provider needs all of keep, propose and drop, or none");
  Variant variant;
  for (const char* dialect : read_array(provider.dialects, provider.dialect_count, "dialects")) {
    variant.dialects.emplace_back(or_empty(dialect));
  }
  const auto destroy = [](const pp_provider* owned) {
    if (owned->destroy != nullptr) {
      owned->destroy(owned->user);
    }
    delete owned;
  };
  variant.provider = {new pp_provider(provider), destroy};
  add_variant(std::move(variant));
}

void Kernel::avoid(const char* capability, const char* reason) {
  require(capability != nullptr && reason != nullptr, "the capability or the reason is NULL");
  avoided_.emplace_back(capability, reason);
}

const char* Kernel::why_avoided(const Device& device) const {
  for (const auto& [capability, reason] : avoided_) {
    if (device.record().capability(capability) != 0) {
      return reason.c_str();
    }
  }
  return nullptr;
}

void Kernel::add_variant(Variant variant) {
  std::vector<Standing> dropped;  // outlive the lock, since unloading code waits for the device
  const std::lock_guard lock(mutex_);
  // A winner is stored by its name.
  const auto is_namesake = [&](const Variant& other) {
    return other.plan && other.dialects == variant.dialects &&
           other.plan->name == variant.plan->name;
  };
  while (variant.plan && std::ranges::any_of(variants_, is_namesake)) {
    variant.plan->name += concat("#", variants_.size() + 1);
  }
  if (variants_.empty() && identity_.empty() && variant.plan) {
    identity_ = variant.digest;
  }
  // The new variant may serve where none did, or better.
  for (size_t rank = 0; rank < standings_.size(); ++rank) {
    if (speaks(variant.dialects, *context_->devices()[rank])) {
      Standing& standing = standings_[rank];
      dropped.push_back(std::exchange(standing, {.has_code = standing.has_code}));
    }
  }
  variants_.push_back(std::move(variant));
}

Kernel::Readiness Kernel::readiness(const Device& device, uint64_t key) {
  const std::lock_guard lock(mutex_);
  const SharedVerdict& known = look_up(device, key);
  return {known && known->refusal ? known : nullptr, standing_of(device).has_code};
}

SharedVerdict Kernel::verdict(Device& device, const pp_launch_desc& launch) {
  {
    const std::lock_guard lock(mutex_);
    if (SharedVerdict known = look_up(device, launch.key)) {
      return known;
    }
  }
  SharedVerdict made;
  bool depends_on_key = false;
  try {
    made = std::make_shared<const Verdict>(load(device, launch, depends_on_key));
  } catch (const Error& error) {
    if (!is_specific_to_device(error.status())) {
      throw;
    }
    made = make_refusal(error);
    if (!is_lasting(error.status())) {
      return made;
    }
  }
  return remember(device, launch.key, depends_on_key, made);
}

SharedVerdict Kernel::known_verdict(const Device& device, uint64_t key) {
  const std::lock_guard lock(mutex_);
  return look_up(device, key);
}

std::string Kernel::identity() {
  const std::lock_guard lock(mutex_);
  return identity_;
}

inline Kernel::Standing& Kernel::standing_of(const Device& device) {
  if (standings_.empty()) {
    standings_.resize(context_->devices().size());
  }
  return standings_[device.rank()];
}

std::optional<Error> Kernel::find_unfitness(const Device& device) const {
  for (const auto& [capability, needed] : requirements_) {
    if (const int64_t value = device.record().capability(capability); value < needed) {
      return Error(PP_ERROR_UNSUPPORTED,
                   value == 0 ? concat("it lacks ", capability, ", which the kernel requires")
                              : concat("the kernel requires ", capability, " ", needed,
                                       ", and the device has ", value));
    }
  }
  const auto serves = [&](const Variant& variant) { return speaks(variant.dialects, device); };
  if (std::ranges::none_of(variants_, serves)) {
    return Error(PP_ERROR_UNSUPPORTED, concat("the kernel has no variant in its dialect, '",
                                              device.record().dialect, "'"));
  }
  return std::nullopt;
}

void Kernel::assess(const Device& device, Standing& standing) const {
  if (const std::optional<Error> unfit = find_unfitness(device)) {
    standing.for_every_key = make_refusal(*unfit);
  }
  standing.assessed = true;
}

// Null if there is none yet. The reference lasts until the lock is dropped or this is called again.
inline const SharedVerdict& Kernel::look_up(const Device& device, uint64_t key) {
  Standing& standing = standing_of(device);
  if (!standing.assessed) {
    assess(device, standing);
  }
  if (standing.for_every_key) {
    return standing.for_every_key;
  }
  const auto found = std::ranges::find(standing.recent, key, &Memo::key);
  if (found == standing.recent.end()) {
    return standing.for_every_key;
  }
  if (found != standing.recent.begin()) {
    std::rotate(standing.recent.begin(), found, found + 1);
  }
  return standing.recent.front().verdict;
}

// Threads that raced to make a verdict all get the first one, so that they share its tuning.
SharedVerdict Kernel::remember(const Device& device, uint64_t key, bool depends_on_key,
                               const SharedVerdict& verdict) {
  SharedVerdict dropped;  // outlives the lock, since unloading its code waits for the device
  const std::lock_guard lock(mutex_);
  if (const SharedVerdict& known = look_up(device, key)) {
    return known;
  }
  Standing& standing = standing_of(device);
  standing.has_code = standing.has_code || verdict->loaded;
  if (!depends_on_key) {
    standing.for_every_key = verdict;
    return verdict;
  }
  if (standing.recent.size() == kMemoSize) {
    dropped = std::move(standing.recent.back().verdict);
    standing.recent.pop_back();
  }
  standing.recent.insert(standing.recent.begin(), {key, verdict});
  return verdict;
}

// The first variant for the device's dialect that neither declines it, passes its limits, nor holds
// a binary that it refuses. The plans that were added after it are its rivals.
Verdict Kernel::load(Device& device, const pp_launch_desc& launch, bool& depends_on_key) {
  std::unique_lock lock(mutex_);
  std::vector<Variant> variants = variants_;
  lock.unlock();
  std::erase_if(variants,
                [&](const Variant& variant) { return !speaks(variant.dialects, device); });
  std::string reasons;
  for (auto variant = variants.begin(); variant != variants.end(); ++variant) {
    try {
      if (variant->plan) {
        variant->plan->check_limits(device);
      } else {
        depends_on_key = true;
      }
      Offer offer = variant->plan ? Offer{.first = variant->plan, .roster = variant->digest}
                                  : ask(variant->provider, device, launch);
      for (const Variant& later : std::span(variant + 1, variants.end())) {
        if (later.plan) {
          offer.rivals.push_back(later.plan);
          offer.roster += later.digest;
        }
      }
      return accept(device, launch, std::move(offer));
    } catch (const Error& error) {
      if (error.status() != PP_ERROR_UNSUPPORTED) {
        throw;
      }
      reasons += concat(reasons.empty() ? "" : "; ", error.what());
    }
  }
  fail(PP_ERROR_UNSUPPORTED, reasons);
}

Verdict Kernel::accept(Device& device, const pp_launch_desc& launch, Offer offer) {
  Verdict verdict;
  if ((offer.rivals.empty() && !offer.proposer) || !context_->tuners().are_enabled()) {
    verdict.loaded.emplace(offer.first, device);
  } else {
    std::unique_lock lock(mutex_);
    if (!ledger_) {
      ledger_ = std::make_shared<Ledger>(name_, identity_);
      context_->tuners().add(ledger_);
    }
    lock.unlock();
    verdict.tuner = std::make_shared<Tuner>(device, std::move(offer), ledger_);
    verdict.loaded = verdict.tuner->open(launch);
  }
  log(PP_LOG_DEBUG, "kernel '", name_, "' uses plan '", verdict.loaded->plan->name, "' on ",
      device.id());
  return verdict;
}

Offer Kernel::ask(const std::shared_ptr<const pp_provider>& provider, Device& device,
                  const pp_launch_desc& launch) const {
  pp_plan_list list{*context_, parameters_.size(), {}};
  set_last_error(PP_OK, "the kernel's provider gave no reason");
  if (const pp_status status = provider->provide(provider->user, &device, &launch, &list);
      status != PP_OK) {
    fail(status, last_error());
  }
  std::string reason =
      concat("the kernel's provider gave no plan in '", device.record().dialect, "'");
  Offer offer{.proposer = provider->propose != nullptr ? provider : nullptr,
              .parameter_count = parameters_.size()};
  for (const std::shared_ptr<const Plan>& plan : list.plans) {
    if (plan->dialect != device.record().dialect) {
      continue;
    }
    if (offer.first) {
      offer.rivals.push_back(plan);
      offer.roster += plan->name + ',';
      continue;
    }
    try {
      plan->check_limits(device);
      offer.first = plan;
    } catch (const Error& error) {
      reason = error.what();
    }
  }
  if (!offer.first) {
    fail(PP_ERROR_UNSUPPORTED, reason);
  }
  return offer;
}

}  // namespace pp::runtime

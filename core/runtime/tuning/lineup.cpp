#include "tuning/lineup.hpp"

#include "support/log.hpp"

namespace pp::runtime {
namespace {

// A kernel that uses every register may be the fastest, though it spills a few.
constexpr uint64_t kHarmlessSpill = 256;

// A plan that fails after its first dispatch cannot be taken back, so all are checked beforehand.
void check_group_sizes(const LoadedPlan& loaded, const pp_plugin& plugin) {
  for (size_t i = 0; i < loaded.functions.size() && plugin.function_describe != nullptr; ++i) {
    const auto [x, y, z] = loaded.plan->steps[i].group_size;
    pp_resources resources{sizeof resources};
    if (loaded.functions[i] != nullptr &&
        plugin.function_describe(loaded.functions[i], x * y * z, &resources) == PP_OK &&
        resources.max_group_size != 0 && resources.max_group_size < x * y * z) {
      fail(PP_ERROR_UNSUPPORTED, "its code allows groups of only ", resources.max_group_size);
    }
  }
}

}  // namespace

const LoadedPlan& Lineup::load(const std::shared_ptr<const Plan>& plan) {
  plan->check_limits(device_);
  LoadedPlan made(plan, device_);
  const std::lock_guard lock(mutex_);
  const auto known = std::ranges::find(loaded_, plan, &LoadedPlan::plan);
  return known != loaded_.end() ? *known : loaded_.emplace_back(std::move(made));
}

const LoadedPlan& Lineup::load_first() {
  try {
    first_ = &load(offer_.first);
  } catch (const Error&) {
    const std::lock_guard lock(mutex_);
    if (loaded_.empty()) {
      throw;
    }
    first_ = &loaded_.front();
  }
  return *first_;
}

std::shared_ptr<void> Lineup::keep(const pp_launch_desc& launch) const {
  const pp_provider* proposer = offer_.proposer.get();
  void* kept = proposer != nullptr ? proposer->keep(proposer->user, &launch) : nullptr;
  return kept != nullptr ? std::shared_ptr<void>(kept, proposer->drop) : nullptr;
}

void Lineup::propose(void* kept, const char* wanted, Plans& rivals) const {
  if (kept == nullptr) {
    return;
  }
  pp_plan_list list{*context_, offer_.parameter_count, {}};
  set_last_error(PP_OK, "the kernel's provider gave no reason");
  if (const pp_status status = offer_.proposer->propose(kept, &device_, wanted, &list);
      status != PP_OK) {
    fail(status, last_error());
  }
  for (const std::shared_ptr<const Plan>& plan : list.plans) {
    if (plan->dialect == device_.record().dialect) {
      rivals.push_back(plan);
    }
  }
}

const LoadedPlan& Lineup::load_rival(const std::shared_ptr<const Plan>& plan) {
  const LoadedPlan& loaded = load(plan);
  check_group_sizes(loaded, device_.plugin());
  if (loaded.resources.spilled_bytes > first().resources.spilled_bytes + kHarmlessSpill) {
    fail(PP_ERROR_UNSUPPORTED, "it spills ", loaded.resources.spilled_bytes, " bytes of registers");
  }
  return loaded;
}

const LoadedPlan* Lineup::load_named(const std::string& name, const pp_launch_desc& launch) {
  try {
    if (name == offer_.first->name) {
      return &first();
    }
    Plans rivals = offer_.rivals;
    propose(keep(launch).get(), name.c_str(), rivals);
    for (const std::shared_ptr<const Plan>& plan : rivals) {
      if (plan->name == name) {
        return &load(plan);
      }
    }
  } catch (const Error& error) {
    log(PP_LOG_INFO, "cannot load the tuned plan '", name, "': ", error.what());
  }
  return nullptr;
}

}  // namespace pp::runtime

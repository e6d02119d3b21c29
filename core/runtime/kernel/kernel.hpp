// A computation, its variants, and what each device made of them.
#pragma once

#include <memory>
#include <mutex>
#include <optional>
#include <span>
#include <vector>

#include "kernel/plan.hpp"
#include "placement/trail.hpp"

struct pp_kernel {};

struct pp_plan_list {
  const pp::runtime::Context& context;
  size_t parameter_count;
  std::vector<std::shared_ptr<const pp::runtime::Plan>> plans;
};

namespace pp::runtime {

struct Pick {
  const LoadedPlan* loaded;  // lives as long as the verdict
  bool is_trial;
};

// How a device serves a kernel for one key, or why it does not: exactly one of the two.
struct Verdict {
  std::optional<LoadedPlan> loaded;
  std::optional<Error> refusal;

  // The variant for the next launch. It may add one receiver, for that launch's time.
  Pick pick(const pp_launch_desc& /*launch*/, Receivers& /*receivers*/) const {
    return {&loaded.value(), false};
  }
  // The variant for launches that are replayed, or null while the next ones should be trials.
  const LoadedPlan* settled() const { return &loaded.value(); }
  // Replayed launches count towards the run time that pays for tuning.
  void count_replays(uint64_t /*launches*/) const {}
};
using SharedVerdict = std::shared_ptr<const Verdict>;

SharedVerdict make_refusal(const Error& error);

// Whether another device might succeed where one failed with this status.
bool is_specific_to_device(pp_status status);

class Kernel : public pp_kernel, public Counted<Kernel> {
 public:
  Kernel(Context& context, const pp_kernel_desc& desc);
  ~Kernel();

  Context& context() const { return *context_; }
  const std::string& name() const { return name_; }
  std::span<const pp_access> parameters() const { return parameters_; }

  void add_source(const char* dialect, const char* source, const char* entry, uint32_t group_size);
  void add_plan(const pp_plan& plan);
  void add_provider(const pp_provider& provider);

  // What is known without starting, providing or compiling.
  struct Readiness {
    SharedVerdict refusal;  // null if the device may serve
    bool has_code = false;  // for some key; a provider usually serves new keys with the same code
  };
  Readiness readiness(const Device& device, uint64_t key);
  // Does whatever is still needed to find out. Throws only what no other device would cure.
  SharedVerdict verdict(Device& device, const pp_launch_desc& launch);

  // Null if the device has not served the key lately.
  SharedVerdict known_verdict(const Device& device, uint64_t key);

  // Under which measurements persist, and empty if they do not. The first launch settles it.
  std::string identity();
  KernelSites& sites() { return sites_; }
  const std::shared_ptr<KernelTimes>& times() const { return times_; }

 private:
  // A plan, or else a provider.
  struct Variant {
    std::vector<std::string> dialects;
    std::shared_ptr<const Plan> plan;
    pp_provider provider{};
  };
  struct Memo {
    uint64_t key;
    SharedVerdict verdict;
  };
  struct Standing {
    bool assessed = false;
    bool has_code = false;
    SharedVerdict for_every_key;
    std::vector<Memo> recent;  // most recently used first
  };

  void add_variant(Variant variant);
  Standing& standing_of(const Device& device);
  std::optional<Error> find_unfitness(const Device& device) const;
  void assess(const Device& device, Standing& standing) const;
  const SharedVerdict& look_up(const Device& device, uint64_t key);
  void remember(const Device& device, std::optional<uint64_t> key, const SharedVerdict& verdict);
  LoadedPlan load_plan(Device& device, const pp_launch_desc& launch, bool& depends_on_key);
  std::shared_ptr<const Plan> ask(const pp_provider& provider, Device& device,
                                  const pp_launch_desc& launch) const;

  Ref<Context> context_;
  const std::string name_;
  std::vector<pp_access> parameters_;
  std::vector<std::pair<std::string, int64_t>> requirements_;
  KernelSites sites_;
  const std::shared_ptr<KernelTimes> times_ = std::make_shared<KernelTimes>();

  std::mutex mutex_;  // never held across a provider, a compiler or a wait
  std::string identity_;
  std::vector<Variant> variants_;
  std::vector<Standing> standings_;  // by device rank
};

}  // namespace pp::runtime

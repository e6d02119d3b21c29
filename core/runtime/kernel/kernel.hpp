// A computation, its variants, and what each device made of them.
#pragma once

#include <memory>
#include <mutex>
#include <optional>
#include <span>
#include <vector>

#include "kernel/verdict.hpp"
#include "placement/trail.hpp"

struct pp_kernel {};

namespace pp::runtime {

struct Offer;

// Whether another device might succeed where one failed with this status.
bool is_specific_to_device(pp_status status);

class Kernel : public pp_kernel, public Counted<Kernel> {
 public:
  Kernel(Context& context, const pp_kernel_desc& desc);

  Context& context() const { return *context_; }
  const std::string& name() const { return name_; }
  std::span<const pp_access> parameters() const { return parameters_; }

  void add_source(const char* dialect, const char* source, const char* entry, uint32_t group_size);
  void add_plan(const pp_plan& plan);
  void add_provider(const pp_provider& provider);
  void avoid(const char* capability, const char* reason);

  // Why placement must not choose the device; null if it may.
  const char* why_avoided(const Device& device) const;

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
    std::shared_ptr<Plan> plan;                   // never changed once it is added
    std::string digest;                           // of the plan's name, code and geometry
    std::shared_ptr<const pp_provider> provider;  // destroyed with the last verdict that may ask it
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
  SharedVerdict remember(const Device& device, uint64_t key, bool depends_on_key,
                         const SharedVerdict& verdict);
  Verdict load(Device& device, const pp_launch_desc& launch, bool& depends_on_key);
  Verdict accept(Device& device, const pp_launch_desc& launch, Offer offer);
  Offer ask(const std::shared_ptr<const pp_provider>& provider, Device& device,
            const pp_launch_desc& launch) const;

  Ref<Context> context_;
  const std::string name_;
  std::vector<pp_access> parameters_;
  std::vector<std::pair<std::string, int64_t>> requirements_;
  std::vector<std::pair<std::string, std::string>> avoided_;  // capabilities, and why
  KernelSites sites_;
  const std::shared_ptr<KernelTimes> times_ = std::make_shared<KernelTimes>();

  std::mutex mutex_;  // never held across a provider, a compiler or a wait
  std::string identity_;
  std::shared_ptr<Ledger> ledger_;  // once there is something to tune
  std::vector<Variant> variants_;
  std::vector<Standing> standings_;  // by device rank
};

}  // namespace pp::runtime

// A computation, its variants, and what each device made of them.
#pragma once

#include <memory>
#include <mutex>
#include <optional>
#include <span>
#include <vector>

#include "device/timer.hpp"
#include "kernel/placement.hpp"
#include "kernel/plan.hpp"

struct pp_kernel {};

struct pp_plan_list {
  const pp::runtime::Context& context;
  size_t parameter_count;
  std::vector<std::shared_ptr<const pp::runtime::Plan>> plans;
};

namespace pp::runtime {

// How a device serves a kernel for one key, or why it does not: exactly one of the two.
struct Verdict {
  std::optional<LoadedPlan> loaded;
  std::optional<Error> refusal;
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

  // What is known without starting, providing or compiling: a prospect for each device, by rank,
  // that lacks only the transfers. `refusals` come to own the reasons.
  void survey(uint64_t key, std::span<Prospect> prospects, std::span<SharedVerdict> refusals);
  // The same, but cheaper, with every reason blank. Returns the verdict of `device`, if it has one.
  SharedVerdict glance(uint64_t key, std::span<Prospect> prospects, const Device& device);
  // Does whatever is still needed to find out. Throws only what no other device would cure.
  SharedVerdict verdict(Device& device, const pp_launch_desc& launch);

  Timer& timer(Device& device);
  Device* last_device() const { return last_device_.load(std::memory_order_relaxed); }
  void set_last_device(Device& device) { last_device_.store(&device, std::memory_order_relaxed); }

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
    bool has_code = false;  // for some key; a provider usually serves new keys with the same code
    SharedVerdict for_every_key;
    std::vector<Memo> recent;  // most recently used first
    std::unique_ptr<Timer> timer;
  };

  void add_variant(Variant variant);
  Standing& standing_of(const Device& device);
  std::optional<Error> find_unfitness(const Device& device) const;
  void assess(const Device& device, Standing& standing) const;
  const SharedVerdict& look_up(const Device& device, uint64_t key);
  Prospect prospect_of(const Device& device);
  void remember(const Device& device, std::optional<uint64_t> key, const SharedVerdict& verdict);
  LoadedPlan load_plan(Device& device, const pp_launch_desc& launch, bool& depends_on_key);
  std::shared_ptr<const Plan> ask(const pp_provider& provider, Device& device,
                                  const pp_launch_desc& launch) const;

  Ref<Context> context_;
  const std::string name_;
  std::vector<pp_access> parameters_;
  std::vector<std::pair<std::string, int64_t>> requirements_;
  std::atomic<Device*> last_device_{nullptr};

  std::mutex mutex_;  // never held across a provider, a compiler or a wait
  std::vector<Variant> variants_;
  std::vector<Standing> standings_;  // by device rank
};

}  // namespace pp::runtime

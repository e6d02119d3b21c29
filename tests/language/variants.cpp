#include "language/variants.hpp"

#include <sched.h>

#include <optional>

#include "language/harness/compare.hpp"

namespace pp::test {
namespace {

// A loop's first launch, a round of at most 16 variants, and the launch that ends the round.
constexpr int kMaxCalls = 18;
constexpr int kMaxCallsOfStencil = 120;

// Oclgrind crashes if two threads compile at once, and tuning starts one for each allowed CPU.
class OneCpu {
 public:
  OneCpu() {
    sched_getaffinity(0, sizeof allowed_, &allowed_);
    cpu_set_t one{};
    CPU_SET(sched_getcpu(), &one);
    sched_setaffinity(0, sizeof one, &one);
  }
  OneCpu(const OneCpu&) = delete;
  OneCpu& operator=(const OneCpu&) = delete;
  ~OneCpu() { sched_setaffinity(0, sizeof allowed_, &allowed_); }

 private:
  cpu_set_t allowed_{};
};

struct Listing {
  std::string names;
  std::string failures;  // of variants that were dropped for more than the device's limits
  std::size_t loops = 0;
  std::size_t untried = 0;
};

Listing list_variants(pp_context* context) {
  Listing listing;
  const auto visit = [](void* user, const pp_variant_info* info) {
    auto& all = *static_cast<Listing*>(user);
    const std::string reason = info->reason;
    all.names += std::string(info->index == 0 ? "\n " : " ") + info->name;
    all.loops += info->index == 0 ? 1 : 0;
    all.untried += info->state == PP_VARIANT_WAITING && info->samples == 0 ? 1 : 0;
    if (info->state == PP_VARIANT_DROPPED && !reason.starts_with("it spills") &&
        !reason.starts_with("its code allows")) {
      all.failures += std::string(info->name) + ": " + reason + "\n";
    }
  };
  check(pp_context_list_variants(context, visit, &listing));
  return listing;
}

std::uint64_t trials_left(pp_context* context) {
  pp_statistics statistics = PP_INIT(pp_statistics);
  check(pp_context_get_statistics(context, &statistics));
  return statistics.trials_left;
}

}  // namespace

// Each call moves every loop on to its next variant. A module of its own keeps the call from taking
// over the winner of an earlier one.
std::string check_variants(pp_context* context, const Case& test_case, const Oracle& oracle,
                           const Call& call, const Target& target, bool wants_same_bits,
                           std::string* stencil_variants) {
  const bool is_stencil = stencil_variants != nullptr;
  const auto one_cpu = target.is_simulated ? std::make_unique<OneCpu>() : nullptr;
  const Module module = load(context, test_case, call.fp);
  const Entry entry(context, module.get(), test_case);
  Arguments expected(oracle.interface(), call);
  const pp_scalar result = oracle.call(expected, call);
  std::optional<Outcome> first;
  const int most = is_stencil ? kMaxCallsOfStencil : kMaxCalls;
  for (int index = 0; index < most && (index == 0 || trials_left(context) > 0); ++index) {
    Outcome outcome = run(entry, oracle, call, target, 0);
    if (outcome.status != PP_OK) {
      return outcome.error;
    }
    std::string wrong = difference(oracle.result_type(), result, outcome.result, call.tolerance) +
                        difference(expected, outcome.arguments, call.tolerance);
    if (!first) {
      first.emplace(std::move(outcome));
    } else if (call.fp == PP_FP_EXACT && call.tolerance > 0 && wants_same_bits) {
      wrong += difference(oracle.result_type(), first->result, outcome.result, 0) +
               difference(first->arguments, outcome.arguments, 0);
    }
    const Listing listing = list_variants(context);
    if (!wrong.empty()) {
      return "in call " + std::to_string(index) + ": " + wrong + listing.names;
    }
    // A loop is listed once all its variants have run.
    if (!listing.failures.empty() ||
        (!is_stencil && listing.loops > 0 && first->devices.size() == 1)) {
      return listing.failures;
    }
  }
  const Listing listing = list_variants(context);
  if (!is_stencil) {
    return "";
  }
  *stencil_variants = listing.names;
  return listing.untried > 0 ? "some variants never ran:" + listing.names : "";
}

bool has_stencil(const Outcome& outcome) {
  return outcome.explanation.find("-D stencil") != std::string::npos;
}

}  // namespace pp::test

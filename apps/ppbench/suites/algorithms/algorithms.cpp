// Each parallel algorithm through algorithms.h, against the vendor's library called directly.
#include <cstdio>
#include <utility>

#include "harness/tuning.hpp"
#include "suites/algorithms/baselines.hpp"
#include "suites/suite.hpp"
#include "suites/tune_ahead.hpp"

namespace pp::bench {
namespace {

using algorithms::Baselines;
using algorithms::Case;
using algorithms::Workspace;
using Algorithms = std::unique_ptr<pp_algorithms, apps::Releaser<pp_algorithms_release>>;

constexpr algorithms::Sizes kCardSizes = {28, 28, 4096};
constexpr algorithms::Sizes kCpuSizes = {26, 24, 4096};
constexpr int kLeastLog2 = 10;
constexpr double kTuneSeconds = 1;
constexpr double kVendorTarget = 0.97;
// A card repeats its times, and a CPU does not.
constexpr Patience kCardPatience = {.seconds = 0.1, .slow_seconds = 1};

// Our side of a row.
class Ours {
 public:
  // With a null variant, tuning chooses.
  Ours(const Device& device, const Case& problem, const Workspace& workspace, const char* variant)
      : device_(device),
        case_(problem),
        workspace_(workspace),
        variant_(variant),
        algorithms_(apps::create<Algorithms>(pp_algorithms_create, device.context)) {}

  // The first sample, which does not count, compiles and tunes.
  Contender contender(double tune_seconds) {
    const auto sample = [this, tune_seconds] {
      if (!std::exchange(has_run_, true) && tune_seconds > 0) {
        tune(tune_seconds);
      }
      return time();
    };
    const auto verify = [this] {
      workspace_.poison_outputs();
      pp_algorithm_outcome outcome{.struct_size = sizeof outcome};
      time(&outcome);
      served_by_ = outcome.variant;
      workspace_.check_results();
    };
    return {sample, verify};
  }

  const std::string& served_by() const { return served_by_; }
  bool is_tuning_cut_short() const { return is_tuning_cut_short_; }

 private:
  double time(pp_algorithm_outcome* outcome = nullptr) {
    workspace_.restore();
    const pp_algorithm_options options{.struct_size = sizeof options,
                                       .device = device_.id.c_str(),
                                       .variant = variant_,
                                       .flags = case_.flags,
                                       .outcome = outcome};
    return seconds_of([&] {
      check(case_.call(algorithms_.get(), workspace_.values(), &options));
      check(pp_context_finish(device_.context));
    });
  }

  void tune(double seconds) {
    is_tuning_cut_short_ =
        !tune_ahead(device_.context, seconds, 2, [&] { return time(); }).is_finished;
  }

  const Device& device_;
  const Case& case_;
  const Workspace& workspace_;
  const char* variant_;
  Algorithms algorithms_;
  bool has_run_ = false;
  bool is_tuning_cut_short_ = false;
  std::string served_by_;
};

bool is_native_route(const Device& device) {
  return device.dialect == PP_DIALECT_CUDA || device.dialect == PP_DIALECT_C;
}

std::string row_name(const Case& problem, const char* variant) {
  return variant != nullptr ? problem.name + " " + variant : problem.name;
}

// Those of the case's rows. Other routes to a card have only the rows with targets, unless named.
std::vector<const char*> variants_of(const Run& run, const Device& device, const Case& problem) {
  std::vector<const char*> variants;
  if (device.is_cpu) {
    variants = {nullptr};
  } else if (is_native_route(device) || run.settings.names_devices) {
    variants = {nullptr, "portable"};
  } else if (problem.opencl_target) {
    variants = {"portable"};
  }
  std::erase_if(variants, [&](const char* each) { return !run.wants(row_name(problem, each)); });
  return variants;
}

Target target_of(const Device& device, const Case& problem, const char* variant) {
  if (variant == nullptr && is_native_route(device)) {
    return {.least_ratio = kVendorTarget};
  }
  if (variant != nullptr && device.cuda_ordinal && device.dialect == PP_DIALECT_OPENCL) {
    return {.least_ratio = problem.opencl_target};
  }
  return {};
}

void compare(const Run& run, const Device& device, const Case& problem, Workspace& workspace,
             const Baselines& baselines) {
  workspace.start(problem);
  const Contender baseline{.sample = baselines.start(problem, workspace)};
  // One at a time, so that tuning sees only this row's kernel.
  for (const char* variant : variants_of(run, device, problem)) {
    Ours ours(device, problem, workspace, variant);
    const std::vector<Measurement> seconds =
        measure({ours.contender(run.settings.tune_seconds.value_or(kTuneSeconds)), baseline},
                run.settings.max_samples, device.is_cpu ? Patience() : kCardPatience);
    const Figure rate = gigabytes_per_second(seconds[0], problem.work);
    const std::string remark = variant == nullptr ? "; ours ran as " + ours.served_by() : "";
    run.report.add({run.suite,
                    row_name(problem, variant),
                    device.id,
                    problem.unit,
                    rate,
                    gigabytes_per_second(seconds[1], problem.work),
                    baselines.name(problem) + remark,
                    target_of(device, problem, variant),
                    {{ours.served_by(), rate, device.id}}});
    if (ours.is_tuning_cut_short()) {
      run.report.add_note(row_name(problem, variant) + " on " + device.id +
                          " needs more --tune-seconds");
    }
    if (run.settings.explains) {
      for (const std::string& table : describe_variants(run.context)) {
        std::fputs(table.c_str(), stderr);
      }
    }
  }
}

void run_on(const Run& run, const Device& device, Baselines& baselines) {
  const algorithms::Sizes full = device.cuda_ordinal ? kCardSizes : kCpuSizes;
  const int shrink = run.settings.shrink;
  std::vector<Case> cases = algorithms::make_cases({std::max(full.log2 - shrink, kLeastLog2),
                                                    std::max(full.sort_log2 - shrink, kLeastLog2),
                                                    full.matrix_side >> (shrink / 2)});
  std::erase_if(cases, [&](const Case& each) { return variants_of(run, device, each).empty(); });
  baselines.build(cases);
  Workspace workspace(device);
  for (const Case& problem : cases) {
    if (is_cut_short) {
      return;
    }
    if (const std::optional<std::string> lack = baselines.find_lack(problem)) {
      run.report.add_note(problem.name + " is left out; " + *lack);
      continue;
    }
    run.attempt(problem.name + " on " + device.id,
                [&] { compare(run, device, problem, workspace, baselines); });
  }
}

}  // namespace

void run_algorithms(const Run& run) {
  // An unfinished race would put its trials among the samples.
  const TuningMode frozen(run.context, PP_TUNING_FROZEN);
  std::map<std::optional<int>, Baselines> of_hardware;
  run.for_each_device([&](const Device& device) {
    const std::optional<int> card = device.cuda_ordinal;
    run_on(run, device, of_hardware.try_emplace(card, card, run.settings.openblas).first->second);
  });
}

}  // namespace pp::bench

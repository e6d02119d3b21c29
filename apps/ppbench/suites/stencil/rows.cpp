#include "suites/stencil/rows.hpp"

#include <algorithm>

namespace pp::bench::stencil {
namespace {

constexpr const char* kUnit = "Gcell/s";
constexpr const char* kTunedCuda = "tuned CUDA";
constexpr const char* kRoof = "the roof";

constexpr double kOneStepTarget = 0.93;
constexpr double kOneStepMeanTarget = 0.98;
constexpr double kFusedTarget = 0.85;
constexpr double kOddTarget = 0.8;
constexpr double kOtherRouteOneStepTarget = 0.9;
constexpr double kOtherRouteFusedTarget = 1;
constexpr double kWebGpuOneStepTarget = 0.7;
constexpr double kGccTarget = 1.5;
constexpr double kPackageTarget = 1;
constexpr double kUntunedTarget = 0.7;
constexpr double kTuningLimitSeconds = 60;
// What tuned CUDA must reach with one step in two dimensions, to be a fair baseline.
constexpr double kPlaneBaselineTarget = 0.95;

struct Baseline {
  const Outcome& outcome;
  std::string name;
  std::optional<double> target;
  std::string suffix;  // Tells it from the side's other rows.
};

// All the cells count, the fixed ones too.
Figure rate_of(const Case& job, const Outcome& outcome) {
  return gigabytes_per_second(outcome.seconds,
                              static_cast<double>(count_cells(job.extents)) * job.steps);
}

bool have_same_form(const OurOutcome& one, const OurOutcome& other) {
  return std::string_view(one.form.name) == other.form.name;
}

Baseline main_baseline(const Case& job, const Outcomes& outcomes, const OurOutcome& ours) {
  if (ours.device.is_cpu) {
    return {*outcomes.gcc, outcomes.gcc->description, kGccTarget};
  }
  const bool is_fused = job.kind == Kind::Fused;
  if (!outcomes.tuned_cuda) {
    return {*outcomes.roof, kRoof,
            job.kind == Kind::Odd ? std::optional(kOddTarget) : std::nullopt};
  }
  if (is_cuda(ours.device)) {
    return {*outcomes.tuned_cuda, kTunedCuda, is_fused ? kFusedTarget : kOneStepTarget};
  }
  if (is_fused) {
    return {*outcomes.roof, kRoof, kOtherRouteFusedTarget};
  }
  const auto twin = std::ranges::find_if(outcomes.ours, [&](const OurOutcome& other) {
    return is_cuda(other.device) && have_same_form(other, ours);
  });
  return {twin->tuned, "ours on " + twin->device.id,
          ours.device.dialect == PP_DIALECT_WGSL ? kWebGpuOneStepTarget : kOtherRouteOneStepTarget};
}

std::vector<Baseline> baselines_of(const Case& job, const Outcomes& outcomes,
                                   const OurOutcome& ours) {
  std::vector<Baseline> baselines;
  // The rows of the packages show the roof anyway.
  if (ours.device.is_cpu || outcomes.packages.empty()) {
    baselines.push_back(main_baseline(job, outcomes, ours));
  }
  for (const auto& [package, outcome] : outcomes.packages) {
    baselines.push_back({outcome, outcome.description, kPackageTarget, " vs " + package});
  }
  return baselines;
}

std::vector<Equivalent> equivalents_of(const Case& job, const Outcomes& outcomes,
                                       const Figure& rate) {
  if (!rate.error.empty()) {
    return {};
  }
  std::vector<Equivalent> equivalents = {{rate.value * job.stencil.operations / 1e3, "TFLOP/s"}};
  if (outcomes.roof && outcomes.roof->seconds.error.empty()) {
    equivalents.push_back({rate.value / rate_of(job, *outcomes.roof).value, "roofs"});
  }
  return equivalents;
}

}  // namespace

void Rows::add(const Case& job, const Outcomes& outcomes) {
  if (outcomes.tuned_cuda) {
    add_tuned_cuda(job, outcomes);
  }
  for (const OurOutcome& ours : outcomes.ours) {
    add_speeds(job, outcomes, ours);
    if (have_same_form(ours, outcomes.ours.back())) {
      add_tuning(job, outcomes, ours.device);
    }
  }
}

void Rows::add_speeds(const Case& job, const Outcomes& outcomes, const OurOutcome& ours) {
  const std::string name = job.name + " " + ours.form.name;
  const bool is_judged = ours.form.is_judged && has_targets(job.kind, ours.device);
  const Figure rate = rate_of(job, ours.tuned);
  for (const Baseline& baseline : baselines_of(job, outcomes, ours)) {
    const Row row{.suite = run_.suite,
                  .name = name + baseline.suffix,
                  .device = ours.device.id,
                  .unit = kUnit,
                  .ours = rate,
                  .baseline = rate_of(job, baseline.outcome),
                  .baseline_name = baseline.name,
                  .target = {is_judged ? baseline.target : std::nullopt},
                  .equivalents = equivalents_of(job, outcomes, rate)};
    run_.report.add(row);
    if (job.kind == Kind::OneStep && is_cuda(ours.device) && row.ours.error.empty() &&
        row.baseline.error.empty()) {
      one_step_[ours.form.name].is_judged = is_judged;
      one_step_[ours.form.name].rows.push_back(row);
    }
  }
  if (ours.untuned) {
    run_.report.add({run_.suite,
                     name + " untuned",
                     ours.device.id,
                     kUnit,
                     rate_of(job, *ours.untuned),
                     rate,
                     "ours, tuned",
                     {is_judged ? std::optional(kUntunedTarget) : std::nullopt}});
  }
}

// Says which kernel won, and how strong a baseline it is.
void Rows::add_tuned_cuda(const Case& job, const Outcomes& outcomes) const {
  const bool is_judged = job.kind == Kind::OneStep && job.stencil.rank == 2;
  run_.report.add({run_.suite,
                   job.name + " " + kTunedCuda,
                   outcomes.ours.front().device.id,
                   kUnit,
                   rate_of(job, *outcomes.tuned_cuda),
                   rate_of(job, *outcomes.roof),
                   kRoof + ("; " + outcomes.tuned_cuda->description),
                   {is_judged ? std::optional(kPlaneBaselineTarget) : std::nullopt}});
}

// The longest counts, since a later form may find the kernels of an earlier one in the cache.
void Rows::add_tuning(const Case& job, const Outcomes& outcomes, const Device& device) const {
  const OurOutcome* longest = nullptr;
  for (const OurOutcome& ours : outcomes.ours) {
    if (ours.device.id != device.id || !ours.tuning) {
      continue;
    }
    if (!ours.tuning->is_finished) {
      run_.report.add_note(job.name + " " + ours.form.name + " on " + device.id +
                           " needs more --tune-seconds");
      if (ours.tuning->seconds <= kTuningLimitSeconds) {
        return;
      }
    }
    if (longest == nullptr || ours.tuning->seconds > longest->tuning->seconds) {
      longest = &ours;
    }
  }
  if (longest != nullptr) {
    run_.report.add({.suite = run_.suite,
                     .name = job.name + " tuning",
                     .device = device.id,
                     .unit = "s",
                     .ours = {longest->tuning->seconds, 1},
                     .baseline = {kTuningLimitSeconds},
                     .baseline_name = std::string("limit; ") + longest->form.name +
                                      ", compiles: " + std::to_string(longest->tuning->compiles),
                     .target = is_cuda(device) ? Target{.greatest_difference = 0} : Target{}});
  }
}

void Rows::add_means() const {
  for (const auto& [form, series] : one_step_) {
    const std::vector<Row>& rows = series.rows;
    if (rows.size() < 2) {
      continue;
    }
    const bool is_judged = series.is_judged && rows.size() == kWeightedCases;
    run_.report.add({run_.suite,
                     "one-step geometric mean of " + std::to_string(rows.size()) + " " + form,
                     rows.front().device,
                     kUnit,
                     geometric_mean(rows, &Row::ours),
                     geometric_mean(rows, &Row::baseline),
                     kTunedCuda,
                     {is_judged ? std::optional(kOneStepMeanTarget) : std::nullopt}});
  }
}

}  // namespace pp::bench::stencil

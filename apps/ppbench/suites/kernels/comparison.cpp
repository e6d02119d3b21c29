#include "suites/kernels/comparison.hpp"

#include <cmath>
#include <cstdio>
#include <memory>

#include "baselines/gcc.hpp"

namespace pp::bench {
namespace {

using Kind = Program::Kind;

// There are many programs, and up to six sides to each.
constexpr Patience kPatience = {.seconds = 0.15, .slow_seconds = 0.5};

Target target_for(const Device& device, const Program& program, pp_fp_mode fp) {
  if (device.dialect == PP_DIALECT_WGSL) {
    return {};
  }
  const bool is_product = program.kind == Kind::MatrixProduct;
  // The port regroups these sums, so only the mode that allows the same is judged.
  if (device.cuda_ordinal && (program.kind != Kind::Reordered || fp == PP_FP_REORDER)) {
    return {.least_ratio = is_product ? 0.6 : 0.9};
  }
  if (device.dialect == PP_DIALECT_C) {
    return {.least_ratio = is_product ? 0.5 : 0.95};
  }
  return {};
}

struct Baseline {
  Runner runner;
  bool needs_reorder = false;
};

class Comparison {
 public:
  Comparison(const Run& run, const Device& device, const Program& program, const Builds& builds)
      : run_(run),
        device_(device),
        program_(program),
        problem_(program.make(run.settings.shrink)),
        workspace_(run.context, problem_) {
    add_baselines(builds);
    // Three plain loops would take gcc minutes.
    expected_ = program.kind == Kind::MatrixProduct
                    ? baselines_.front().runner.solve()
                    : gcc_runner(builds.gcc.get(), program, problem_, workspace_, false).solve();
  }

  std::vector<Row> rows() {
    const std::vector<pp_fp_mode> modes = modes_of(program_);
    std::vector<Contender> contenders;
    for (const pp_fp_mode fp : modes) {
      contenders.push_back(our_contender(fp));
    }
    for (const Baseline& baseline : baselines_) {
      // Whatever gcc's threads are bound to, its code is that which gave the expected results.
      const bool is_oracle = !device_.cuda_ordinal && !baseline.needs_reorder;
      const auto verify = [&] { check_results(problem_, baseline.runner.solve(), expected_); };
      contenders.push_back({.sample = baseline.runner.time,
                            .verify = is_oracle ? std::function<void()>() : verify,
                            .needs_warm_up = !is_oracle});
    }
    const std::vector<Measurement> seconds =
        measure(contenders, run_.settings.max_samples, kPatience);
    std::vector<Row> rows;
    for (std::size_t i = 0; i < modes.size(); ++i) {
      rows.push_back(row(modes[i], seconds[i], std::span(seconds).subspan(modes.size())));
    }
    return rows;
  }

 private:
  void add_baselines(const Builds& builds) {
    if (device_.cuda_ordinal) {
      baselines_.push_back(
          {cuda_runner(builds.cuda.get(), *device_.cuda_ordinal, program_, problem_)});
      return;
    }
    if (program_.kind == Kind::MatrixProduct) {
      baselines_.push_back({openblas_runner(*builds.blas, problem_, workspace_)});
      return;
    }
    for (const pp_fp_mode fp : modes_of(program_)) {
      const bool reorders = fp == PP_FP_REORDER;
      for (const bool is_bound : {true, false}) {
        Runner runner = gcc_runner((reorders ? builds.gcc_reordered : builds.gcc).get(), program_,
                                   problem_, workspace_, is_bound);
        runner.name = kGccName + std::string(reorders ? ", reordering, " : ", ") + runner.name;
        baselines_.push_back({runner, reorders});
      }
    }
  }

  std::string name(pp_fp_mode fp) const {
    return program_.name + std::string(fp == PP_FP_REORDER ? " reorder" : "");
  }

  // The first sample, which does not count, loads and tunes. So a refusal fails this side alone.
  Contender our_contender(pp_fp_mode fp) {
    const auto ours = std::make_shared<std::optional<OurProgram>>();
    const auto sample = [this, ours, fp] {
      if (!*ours) {
        ours->emplace(device_, program_, workspace_, fp);
        const double seconds = tune_seconds_of(run_);
        if (seconds > 0 && !(*ours)->tune(seconds)) {
          run_.report.add_note(name(fp) + " on " + device_.id + " needs more --tune-seconds");
        }
      }
      return (*ours)->time();
    };
    const auto verify = [this, ours, fp] {
      if (run_.settings.explains) {
        std::fprintf(stderr, "%s:\n%s", name(fp).c_str(), (*ours)->explain().c_str());
      }
      check_results(problem_, (*ours)->solve(), expected_);
    };
    return {.sample = sample, .verify = verify};
  }

  Figure rate(const Measurement& seconds) const {
    const auto n = static_cast<double>(problem_.arguments.front().as.scalar.i);
    return gigabytes_per_second(seconds,
                                program_.kind == Kind::MatrixProduct ? 2 * n * n * n : 1e9);
  }

  Row row(pp_fp_mode fp, const Measurement& ours, std::span<const Measurement> theirs) const {
    Row row{.suite = run_.suite,
            .name = name(fp),
            .device = device_.id,
            .unit = program_.kind == Kind::MatrixProduct ? "GF/s" : "1/s",
            .ours = rate(ours),
            .target = target_for(device_, program_, fp)};
    for (std::size_t i = 0; i < baselines_.size(); ++i) {
      if (baselines_[i].needs_reorder && fp != PP_FP_REORDER) {
        continue;
      }
      add_baseline(row, {baselines_[i].runner.name, rate(theirs[i])});
    }
    return row;
  }

  const Run& run_;
  const Device& device_;
  const Program& program_;
  Problem problem_;
  Workspace workspace_;
  std::vector<Baseline> baselines_;
  Results expected_;
};

}  // namespace

void add_baseline(Row& row, const SideFigure& side) {
  row.sides.push_back(side);
  if (row.baseline.error.empty() &&
      (!side.figure.error.empty() || side.figure.value > row.baseline.value)) {
    row.baseline = side.figure;
    row.baseline_name = side.name;
  }
}

std::vector<pp_fp_mode> modes_of(const Program& program) {
  if (program.kind == Kind::Reordered) {
    return {PP_FP_DEFAULT, PP_FP_REORDER};
  }
  return {PP_FP_DEFAULT};
}

std::vector<Row> compare_program(const Run& run, const Device& device, const Program& program,
                                 const Builds& builds) {
  return Comparison(run, device, program, builds).rows();
}

}  // namespace pp::bench

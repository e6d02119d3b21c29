// Whole programs, as their users write them, against gcc and against plain CUDA ports.
#include <algorithm>
#include <future>

#include "baselines/gcc.hpp"
#include "baselines/nvcc.hpp"
#include "suites/kernels/comparison.hpp"

namespace pp::bench {
namespace {

using Kind = Program::Kind;

// A filter that is a program's whole name picks no other: "gemm" is not "sgemm".
std::vector<Program> wanted_programs(const Run& run) {
  const std::vector<std::string>& filters = run.settings.filters;
  std::vector<Program> wanted;
  for (const Program& program : all_programs()) {
    const auto picks = [&](const std::string& text) {
      const auto is_named = [&](const Program& other) { return text == other.name; };
      return std::ranges::any_of(all_programs(), is_named)
                 ? is_named(program)
                 : std::string_view(program.name).find(text) != std::string::npos;
    };
    if (filters.empty() || std::ranges::any_of(filters, picks)) {
      wanted.push_back(program);
    }
  }
  return wanted;
}

// Puts the program's variants in the cache, from a context that leaves the measured one untouched.
void compile_variants(const Device& device, const Program& program, int shrink) {
  const auto context = apps::create<apps::Context>(pp_context_create, nullptr);
  check(pp_context_set_tuning(context.get(), PP_TUNING_AHEAD));
  const Problem problem = program.make(shrink);
  const Workspace workspace(context.get(), problem);
  for (const pp_fp_mode fp : modes_of(program)) {
    OurProgram({.context = context.get(), .id = device.id}, program, workspace, fp).tune(0);
  }
}

// Compiling takes longer than measuring, so it is all done first, on every core.
std::vector<Builds> build_all(const Run& run, const Device& device,
                              const std::vector<Program>& programs, const OpenBlas* blas) {
  std::vector<std::function<void()>> jobs;
  const auto later = [&](auto build) {
    auto future = std::async(std::launch::deferred, build).share();
    jobs.emplace_back([future] { future.wait(); });
    return future;
  };
  std::vector<Builds> builds;
  for (const Program& program : programs) {
    Builds& build = builds.emplace_back(Builds{.blas = blas});
    if (device.cuda_ordinal) {
      build.cuda = later([&] {
        return build_port(program.name, *device.cuda_ordinal, program.kind == Kind::MatrixProduct);
      });
    } else if (program.kind == Kind::Reordered) {
      build.gcc_reordered = later([&] { return build_with_gcc(program.source(), nullptr, true); });
    }
    if (program.kind != Kind::MatrixProduct) {
      build.gcc = later([&] { return build_with_gcc(program.source()); });
    }
    if (tune_seconds_of(run) > 0 && programs.size() > 1) {
      // A failure here comes again in the measurement, which reports it.
      later([&] { compile_variants(device, program, run.settings.shrink); });
    }
  }
  parallel_each(std::ssize(jobs), [&](long i) {
    if (!is_cut_short) {
      jobs[i]();
    }
  });
  return builds;
}

// A mean that lacks a program is not judged.
void add_mean(const Run& run, const Device& device, std::vector<Row> rows, const std::string& mode,
              bool is_judged) {
  std::erase_if(
      rows, [](const Row& row) { return !row.ours.error.empty() || !row.baseline.error.empty(); });
  if (rows.size() < 2) {
    return;
  }
  const long all = std::ranges::count_if(all_programs(), &Program::is_in_means);
  const bool is_whole = std::ssize(rows) == all;
  Target target;
  if (is_judged && is_whole && device.dialect != PP_DIALECT_WGSL &&
      (device.cuda_ordinal || device.dialect == PP_DIALECT_C)) {
    target.least_ratio = device.cuda_ordinal ? 1.1 : 1.2;
  }
  const std::string count =
      std::to_string(rows.size()) + (is_whole ? "" : " of " + std::to_string(all));
  run.report.add({run.suite, "geometric mean of " + count + ", " + mode, device.id, "1/s",
                  geometric_mean(rows, &Row::ours), geometric_mean(rows, &Row::baseline),
                  device.cuda_ordinal ? "plain CUDA" : kGccName, target});
}

void run_on(const Run& run, const Device& device, std::vector<Program> programs) {
  std::optional<OpenBlas> blas;
  const auto is_product = [](const Program& each) { return each.kind == Kind::MatrixProduct; };
  if (!device.cuda_ordinal && std::ranges::any_of(programs, is_product)) {
    try {
      blas.emplace(run.settings.openblas);
    } catch (const std::runtime_error& error) {
      if (!run.settings.openblas.empty()) {
        throw;
      }
      run.report.add_note(std::string("sgemm is left out; see --openblas: ") + error.what());
      std::erase_if(programs, is_product);
    }
  }
  const std::vector<Builds> builds = build_all(run, device, programs, blas ? &*blas : nullptr);
  const TuningMode frozen(run.context, PP_TUNING_FROZEN);
  std::vector<Row> by_default;
  std::vector<Row> reordered;
  for (std::size_t i = 0; i < programs.size() && !is_cut_short; ++i) {
    run.attempt(programs[i].name + (" on " + device.id), [&] {
      const std::vector<Row> rows = compare_program(run, device, programs[i], builds[i]);
      for (const Row& row : rows) {
        run.report.add(row);
      }
      if (programs[i].is_in_means()) {
        by_default.push_back(rows.front());
        reordered.push_back(rows.back());
      }
    });
  }
  add_mean(run, device, by_default, "default mode", false);
  add_mean(run, device, reordered, "with reorder", true);
}

}  // namespace

void run_kernels(const Run& run) {
  const std::vector<Program> programs = wanted_programs(run);
  if (!programs.empty()) {
    run.for_each_device([&](const Device& device) { run_on(run, device, programs); });
  }
}

}  // namespace pp::bench

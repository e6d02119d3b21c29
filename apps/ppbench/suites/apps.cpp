// The applications of apps/examples, against gcc and against hand-written CUDA.
#include <cmath>
#include <cstdio>
#include <future>
#include <numbers>

#include "baselines/gcc.hpp"
#include "baselines/nvcc.hpp"
#include "suites/kernels/comparison.hpp"

namespace pp::bench {
namespace {

// A call takes seconds on a CPU.
constexpr Patience kPatience = {.seconds = 0.3, .slow_seconds = 3};

int count_steps(const Device& device) {
  return device.cuda_ordinal ? 40 : 20;
}

// The `form` of euler.c.
enum Form : int { kFasterForm, kAtomics, kGather };

struct Application {
  Program program;
  std::vector<const char*> strategies;  // the functions of its CUDA port
};

struct Case {
  std::string name;
  Problem problem;
  double updates;  // of a particle or a cell, in one call
  bool is_judged = true;
  std::string_view strategy_prefix;
};

// A warm plasma of about 2 keV, with 64 particles in each cell. They start in the order of their
// cells, and by each sort most have left theirs.
Case plasma(int shrink, int steps) {
  const int nx = std::max(512 >> (shrink + 1) / 2, 4);
  const int ny = std::max(256 >> shrink / 2, 4);
  const long cells = long{nx} * ny;
  const long n = 64 * cells;
  const auto coordinate = [=](long i) {
    const long cell = i % n / 64;
    const double uniform = static_cast<double>(random_bits(1, i) >> 24) * 0x1p-40;
    return i < 2 * n ? static_cast<double>(i < n ? cell % nx : cell / nx) + uniform
                     : 0.2 * uniform - 0.1;
  };
  return {"pic",
          Problem(nx, ny, static_cast<int>(n), steps, 20, 0.5, -1e-4,
                  updated(input<double>(5 * n, coordinate)),
                  updated(input<double>(6 * cells, [](long) { return 0; })), scratch<double>(5 * n),
                  scratch<double>(8 * cells), scratch<int>(n), scratch<int>(n)),
          static_cast<double>(steps * n)};
}

// What make_mesh() gives: euler()'s maps and constant data, and then the cells' centres.
Results make_mesh(const Device& device, int n, bool is_renumbered) {
  const long cells = 2L * n * n;
  const long edges = 3L * n * n;
  const Problem problem(n, static_cast<int>(is_renumbered), output<int>(2 * edges),
                        output<int>(3 * cells), output<int>(3 * cells), output<double>(2 * edges),
                        output<double>(4 * edges), output<double>(6 * cells), output<double>(cells),
                        output<double>(2 * cells));
  const Workspace workspace(device.context, problem);
  const Program program = {.name = "make_mesh", .path = "../examples/mesh/mesh.c"};
  Results mesh = OurProgram(device, program, workspace, PP_FP_DEFAULT).solve();
  for (HostArray& array : mesh) {
    array.role = HostArray::Role::Input;
  }
  return mesh;
}

// A wind that carries waves of density across the square.
Problem flow(const Results& mesh, int n, int steps, Form form) {
  const long cells = 2L * n * n;
  const auto unknown = [centres = elements<double>(mesh[7])](long i) {
    const double density = 1 + 0.2 * std::sin(std::numbers::pi / 6 * centres[i / 4 * 2]) *
                                   std::cos(std::numbers::pi / 3 * centres[i / 4 * 2 + 1]);
    return i % 4 == 3 ? 2.5 + density : density;
  };
  return Problem(static_cast<int>(cells), steps, 0.4 / n, static_cast<int>(form), mesh[0], mesh[1],
                 mesh[2], mesh[3], mesh[4], mesh[5], mesh[6],
                 updated(input<double>(4 * cells, unknown)), scratch<double>(4 * cells),
                 scratch<double>(8 * cells), scratch<double>(4 * cells));
}

Library build_with_parallel_sort(const Program& program) {
  constexpr std::string_view kInclude = "#include <perfport/primitives.h>";
  std::string text = program.source().text;
  if (const std::size_t at = text.find(kInclude); at != std::string::npos) {
    text.replace(at, kInclude.size(), embedded_source("baselines/parallel_sort.c").text);
  }
  return build_with_gcc({program.path, text.c_str()});
}

class Contest {
 public:
  // The baselines compile side by side, from now on.
  Contest(const Run& run, const Device& device, Application application)
      : run_(run),
        device_(device),
        application_(std::move(application)),
        gcc_(std::async(build_with_parallel_sort, application_.program)) {
    if (device.cuda_ordinal) {
      const std::string folder = "baselines/ports/";
      cuda_ = std::async(build_with_nvcc,
                         std::vector{folder + application_.program.name + ".cu",
                                     folder + "increments.cuh", folder + "port.cuh"},
                         *device.cuda_ordinal, std::vector<std::string>());
    }
  }

  void hold(const Case& each) {
    const Problem& problem = each.problem;
    const Workspace workspace(run_.context, problem);
    const Results expected =
        gcc_runner(gcc_.get(), application_.program, problem, workspace, true).solve();
    const OurProgram ours(device_, application_.program, workspace, PP_FP_DEFAULT);
    if (tune_seconds_of(run_) > 0 && !ours.tune(tune_seconds_of(run_))) {
      run_.report.add_note(each.name + " on " + device_.id + " needs more --tune-seconds");
    }
    const auto verify = [&] {
      if (run_.settings.explains) {
        std::fprintf(stderr, "%s:\n%s", each.name.c_str(), ours.explain().c_str());
      }
      check_results(problem, ours.solve(), expected);
    };
    std::vector<Contender> contenders = {{.sample = [&] { return ours.time(); }, .verify = verify}};
    const std::vector<Runner> baselines = list_baselines(each, workspace);
    for (const Runner& runner : baselines) {
      // gcc's code is that which gave the expected results.
      const std::function<void()> check = [&] { check_results(problem, runner.solve(), expected); };
      contenders.push_back({.sample = runner.time,
                            .verify = device_.cuda_ordinal ? check : nullptr,
                            .needs_warm_up = device_.cuda_ordinal.has_value()});
    }
    report(each, baselines, measure(contenders, run_.settings.max_samples, kPatience));
  }

 private:
  std::vector<Runner> list_baselines(const Case& each, const Workspace& workspace) {
    std::vector<Runner> runners;
    if (!device_.cuda_ordinal) {
      for (const bool is_bound : {true, false}) {
        runners.push_back(
            gcc_runner(gcc_.get(), application_.program, each.problem, workspace, is_bound));
        runners.back().name = kGccName + (", " + runners.back().name);
      }
      return runners;
    }
    for (const char* strategy : application_.strategies) {
      if (std::string_view(strategy).starts_with(each.strategy_prefix)) {
        runners.push_back(
            cuda_runner(cuda_.get(), *device_.cuda_ordinal, {.name = strategy}, each.problem));
        runners.back().name = std::string("CUDA, ") + strategy;
      }
    }
    return runners;
  }

  void report(const Case& each, const std::vector<Runner>& baselines,
              const std::vector<Measurement>& seconds) const {
    const auto rate = [&](std::size_t side) {
      return gigabytes_per_second(seconds[side], 1e3 * each.updates);
    };
    Row row{.suite = run_.suite,
            .name = each.name,
            .device = device_.id,
            .unit = "M/s",
            .ours = rate(0)};
    if (each.is_judged && (device_.dialect == PP_DIALECT_CUDA || device_.dialect == PP_DIALECT_C)) {
      row.target.least_ratio = device_.cuda_ordinal ? 0.9 : 1.0;
    }
    for (std::size_t i = 0; i < baselines.size(); ++i) {
      add_baseline(row, {baselines[i].name, rate(i + 1)});
    }
    run_.report.add(row);
  }

  const Run& run_;
  const Device& device_;
  Application application_;
  std::shared_future<Library> gcc_;
  std::shared_future<Library> cuda_;
};

void run_mesh(const Run& run, const Device& device, Contest& contest) {
  struct Variety {
    const char* name;
    Form form;
    std::string_view strategy_prefix;
    bool is_renumbered = true;
  };
  // Each form is tuned alone, before they compete.
  constexpr Variety kVarieties[] = {{"mesh by atomics", kAtomics, "atomics"},
                                    {"mesh by gathering", kGather, "gather"},
                                    {"mesh, the faster form", kFasterForm, ""},
                                    {"mesh in random order", kFasterForm, "", false}};
  const int n = std::max(1024 >> run.settings.shrink / 2, 4);
  const int steps = count_steps(device);
  Results meshes[2];
  for (const auto& [name, form, strategy_prefix, is_renumbered] : kVarieties) {
    if (!run.wants(name)) {
      continue;
    }
    Results& mesh = meshes[is_renumbered ? 1 : 0];
    if (mesh.empty()) {
      mesh = make_mesh(device, n, is_renumbered);
    }
    contest.hold({name, flow(mesh, n, steps, form), 2.0 * steps * n * n,
                  form == kFasterForm && is_renumbered, strategy_prefix});
  }
}

void run_on(const Run& run, const Device& device) {
  const TuningMode frozen(run.context, PP_TUNING_FROZEN);
  Contest pic(run, device,
              {{.name = "pic", .path = "../examples/pic/pic.c"},
               {"direct", "matched", "transposed", "matched_and_transposed", "ranked",
                "ranked_in_56_registers"}});
  Contest mesh(run, device,
               {{.name = "euler", .path = "../examples/mesh/euler.c"},
                {"atomics_in_rows", "atomics_in_planes", "stored_fluxes_in_planes",
                 "gather_in_rows", "gather_in_planes"}});
  run.attempt("mesh on " + device.id, [&] { run_mesh(run, device, mesh); });
  if (run.wants("pic")) {
    pic.hold(plasma(run.settings.shrink, count_steps(device)));
  }
}

}  // namespace

void run_apps(const Run& run) {
  run.for_each_device([&](const Device& device) { run_on(run, device); });
}

}  // namespace pp::bench

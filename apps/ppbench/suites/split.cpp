// One stencil shared among devices or ranks, against the same on one device.
#include <deque>
#include <filesystem>
#include <nlohmann/json.hpp>

#include "harness/function.hpp"
#include "harness/system.hpp"
#include "harness/tuning.hpp"
#include "suites/suite.hpp"
#include "suites/tune_ahead.hpp"

namespace pp::bench {
namespace {

constexpr double kTuneSeconds = 90;
constexpr int kRanks = 4;

struct Problem {
  const char* stencil;
  long side;
  long steps;

  Problem shrunk(int halvings) const {
    return {stencil, std::max(side >> (halvings / 3), 16L), halvings > 0 ? 8 : steps};
  }
  Source source() const {
    return embedded_source(std::string("kernels/stencils/") + stencil + ".stencil");
  }
  std::string name() const {
    return stencil + (" " + std::to_string(side)) + "^3 x" + std::to_string(steps);
  }
  long cells() const { return side * side * side; }
  Figure speed(const Measurement& seconds) const {
    return gigabytes_per_second(seconds, static_cast<double>(cells() * steps));
  }
};

// The problem on the devices of one name, with a grid of its own.
class Side {
 public:
  Side(pp_context* context, const std::string& devices, const Problem& problem)
      : context_(context),
        problem_(problem),
        function_({.context = context, .id = devices}, problem.source(), "run"),
        grid_(random_array<float>(context, problem.cells(), 1)) {}

  double time() const {
    const std::array extents = {problem_.side, problem_.side, problem_.side};
    const std::array<pp_shape, 2> shapes = {{{}, {extents.data(), extents.size()}}};
    return seconds_of([&] {
      function_.call_with(std::array{to_value(problem_.steps), to_value(grid_.out())},
                          {.shapes = shapes.data()});
      check(pp_context_finish(context_));
    });
  }

  void tune(double most_seconds) const {
    tune_ahead(context_, most_seconds, 0, [&] { return time(); });
  }

  // After as many calls of each.
  void require_same(const Side& other) const {
    const Mapping ours(grid_.in());
    const Mapping theirs(other.grid_.in());
    parallel_for(problem_.cells(), [&](long begin, long end) {
      for (long i = begin; i < end; ++i) {
        check_near(ours.data()[i], theirs.data()[i], 1e-5, i);
      }
    });
  }

 private:
  pp_context* context_;
  Problem problem_;
  Function function_;
  Array<float> grid_;
};

// The first name is ours, and the best of the others is the baseline.
void compare(const Run& run, const std::string& title, const Problem& problem,
             const std::vector<std::string>& names, double least_ratio) {
  const pp_context_desc desc{.struct_size = sizeof desc, .device = names[0].c_str()};
  const auto context = apps::create<apps::Context>(pp_context_create, &desc);
  std::deque<Side> sides;
  std::vector<Contender> contenders;
  for (const std::string& name : names) {
    const Side& side = sides.emplace_back(context.get(), name, problem);
    side.time();
    contenders.push_back({.sample = [&side] { return side.time(); }});
  }
  sides[0].require_same(sides[1]);
  for (const Side& side : sides) {
    side.tune(run.settings.tune_seconds.value_or(kTuneSeconds));
  }
  const std::vector<Measurement> seconds = measure(contenders, run.settings.max_samples, {2, 3});
  Row row{run.suite,
          title,
          names[0],
          "Gcell/s",
          problem.speed(seconds[0]),
          problem.speed(seconds[1]),
          names[1],
          {.least_ratio = least_ratio}};
  for (size_t i = 2; i < names.size(); ++i) {
    if (const Figure other = problem.speed(seconds[i]); other.value > row.baseline.value) {
      row.baseline = other;
      row.baseline_name = names[i];
    }
  }
  run.report.add(row);
  for (const std::string& table :
       run.settings.explains ? describe_variants(context.get()) : std::vector<std::string>()) {
    std::fputs(table.c_str(), stderr);
  }
}

// Each sample is a run of its own, whose median call counts.
void compare_ranks(const Run& run, const std::string& title, const Problem& problem,
                   const std::filesystem::path& tools) {
  const TemporaryDirectory folder;
  const std::string side = std::to_string(problem.side);
  const std::vector<std::string> arguments = {folder.write(problem.source()),
                                              "run",
                                              "steps=" + std::to_string(problem.steps),
                                              "u=random:" + side + "x" + side + "x" + side,
                                              "--device",
                                              "tbb",
                                              "--repeat",
                                              "3",
                                              "--json"};
  const auto contender = [&](std::vector<std::string> command) {
    command.insert(command.end(), arguments.begin(), arguments.end());
    if (run.settings.tune_seconds != 0) {
      std::vector<std::string> tuning = command;
      tuning.back() = "--tune";
      run_process(tuning);
    }
    return Contender{
        .sample =
            [command] {
              return nlohmann::json::parse(run_process(command))["seconds"].get<double>();
            },
        .needs_warm_up = false};
  };
  const std::vector<Measurement> seconds =
      measure({contender({"mpirun", "--bind-to", "none", "-np", std::to_string(kRanks),
                          tools / "pprun-mpi"}),
               contender({tools / "pprun"})},
              std::min(run.settings.max_samples, 3), {10, 10});
  run.report.add({run.suite,
                  title,
                  "tbb",
                  "Gcell/s",
                  problem.speed(seconds[0]),
                  problem.speed(seconds[1]),
                  "one process",
                  {.least_ratio = 0.85}});
}

}  // namespace

void run_split(const Run& run) {
  const auto attempt = [&](const std::string& kind, const Problem& full, const auto& body) {
    const Problem problem = full.shrunk(run.settings.shrink);
    if (const std::string title = kind + " " + problem.name(); run.wants(title)) {
      run.attempt(title, [&] { body(title, problem); });
    }
  };
  std::vector<std::string> all = {"all"};
  for (const Device& device : run.devices) {
    if (device.dialect == PP_DIALECT_OPENCL) {
      continue;
    }
    all.push_back(device.id);
    if (device.cuda_ordinal) {
      attempt("halves", {"box27", 1024, 100},
              [&](const std::string& title, const Problem& problem) {
                compare(run, title, problem, {device.id + "," + device.id, device.id}, 0.9);
              });
    }
  }
  for (const Problem& full : all.size() > 1
                                 ? std::vector<Problem>{{"star7", 64, 1000}, {"star7", 384, 100}}
                                 : std::vector<Problem>()) {
    attempt("all", full, [&](const std::string& title, const Problem& problem) {
      compare(run, title, problem, all, 0.95);
    });
  }

  const std::filesystem::path tools = std::filesystem::read_symlink("/proc/self/exe").parent_path();
  for (const Problem& full : {Problem{"star7", 512, 96}, Problem{"box27", 512, 96}}) {
    attempt("ranks", full, [&](const std::string& title, const Problem& problem) {
      if (std::filesystem::exists(tools / "pprun-mpi") && core_count() >= kRanks) {
        compare_ranks(run, title, problem, tools);
      } else {
        run.report.add_note(title + " is left out: it needs pprun-mpi and " +
                            std::to_string(kRanks) + " cores");
      }
    });
  }
}

}  // namespace pp::bench

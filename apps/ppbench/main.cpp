// ppbench: measures perfport and its baselines side by side, and checks their results.
#include <CLI/CLI.hpp>
#include <algorithm>
#include <array>
#include <csignal>
#include <cstdio>
#include <exception>
#include <string>
#include <vector>

#include "suites/fresh_process.hpp"
#include "suites/suite.hpp"

namespace pp::bench {
namespace {

constexpr int kFailed = 1;
constexpr int kWrongUsage = 2;

// Leaves arrays of 1 KiB.
constexpr int kMaxShrink = 20;

struct Suite {
  const char* name;
  void (*run)(const Run&);
};

constexpr std::array<Suite, 11> kSuites = {{{"stream", run_stream},
                                            {"launch", run_launch},
                                            {"matvec", run_matvec},
                                            {"placement", run_placement},
                                            {"kernels", run_kernels},
                                            {"stencil", run_stencil},
                                            {"algorithms", run_algorithms},
                                            {"apps", run_apps},
                                            {"split", run_split},
                                            {"python", run_python},
                                            {"front-end", run_front_end}}};

struct Options {
  std::vector<std::string> suites;
  std::vector<std::string> devices;
  Settings settings;
  bool list = false;
  bool json = false;
  std::string child_job;
};

void declare_options(CLI::App& app, Options& options) {
  std::vector<std::string> names;
  for (const Suite& suite : kSuites) {
    names.emplace_back(suite.name);
  }
  app.add_option("SUITE", options.suites, "Suites to run; by default, all")
      ->check(CLI::IsMember(names));
  app.add_option("--device", options.devices,
                 "A device to measure; may be repeated. By default, tbb and every route to a CUDA "
                 "card")
      ->allow_extra_args(false);
  app.add_option("--filter", options.settings.filters,
                 "Run only the cases whose name holds this text, or in stencil all its words; may "
                 "be repeated")
      ->allow_extra_args(false);
  app.add_option("--shrink", options.settings.shrink,
                 "Halve the arrays this many times, and judge no target")
      ->check(CLI::Range(0, kMaxShrink));
  app.add_option("--samples", options.settings.max_samples, "The most samples of each side")
      ->check(CLI::Range(1, 10000))
      ->capture_default_str();
  app.add_option("--tune-seconds", options.settings.tune_seconds,
                 "The longest that a program is tuned: by default 1 in algorithms, 1.5 in kernels, "
                 "2 in python, and 90 in stencil and split. 0 uses what the cache knows")
      ->check(CLI::Range(0.0, 3600.0));
  app.add_option("--side", options.settings.sides,
                 "Run stencils only in this form; may be repeated. c is under --fp reorder")
      ->check(CLI::IsMember({"stencil", "c", "c-default"}))
      ->allow_extra_args(false);
  app.add_option(
      "--python", options.settings.python,
      "The Python that has perfport and the baselines' packages, or none; by default, python3");
  app.add_option("--openblas", options.settings.openblas,
                 "The OpenBLAS library that products are compared with; by default, the system's");
  app.add_flag(
      "--explain", options.settings.explains,
      "Print the schedules of kernels, python and stencil, and the last's variants, to stderr");
  app.add_flag("--json", options.json, "Print JSON, and move the table to stderr");
  app.add_flag("--list", options.list, "Print the suites, one a line");
  app.set_version_flag("--version", std::string("ppbench ") + pp_version());
  app.add_option("--child", options.child_job)->group("");
}

void stop_early_on_signals() {
  for (const int signal : {SIGINT, SIGTERM}) {
    std::signal(signal, [](int) { is_cut_short = true; });
  }
}

int run_suites(const Options& options, pp_context* context, const std::vector<Device>& devices) {
  Report report(options.json ? stderr : stdout, devices, options.settings.shrink == 0);
  stop_early_on_signals();
  for (const Suite& suite : kSuites) {
    if (is_cut_short ||
        (!options.suites.empty() && std::ranges::count(options.suites, suite.name) == 0)) {
      continue;
    }
    try {
      suite.run({suite.name, options.settings, context, devices, report});
    } catch (const std::exception& error) {
      report.add_error(std::string(suite.name) + ": " + error.what());
    }
  }
  if (is_cut_short) {
    report.add_error("cut short by a signal");
  }
  if (report.is_empty() && !report.has_failed()) {
    report.add_error("no case matches --filter");
  }
  if (options.json) {
    std::puts(report.json().c_str());
  }
  return report.has_failed() ? kFailed : 0;
}

int run_command(int argc, char** argv) {
  CLI::App app(
      "Measures perfport and its baselines side by side. The ratio is ours over the baseline's.\n"
      "A wrong result gives status 1; a missed target does not.",
      "ppbench");
  Options options;
  declare_options(app, options);
  try {
    app.parse(argc, argv);
  } catch (const CLI::Success& request) {
    return app.exit(request);
  } catch (const CLI::ParseError& error) {
    std::fprintf(stderr, "ppbench: error: %s; see 'ppbench --help'\n", error.what());
    return kWrongUsage;
  }

  if (options.list) {
    for (const Suite& suite : kSuites) {
      std::puts(suite.name);
    }
    return 0;
  }
  options.settings.names_devices = !options.devices.empty();
  const auto context = apps::create<apps::Context>(pp_context_create, nullptr);
  const std::vector<Device> devices = select_devices(context.get(), options.devices);
  if (!options.child_job.empty()) {
    std::printf("%a\n", run_child_job(options.child_job, devices.front(), options.settings));
    return 0;
  }
  return run_suites(options, context.get(), devices);
}

}  // namespace
}  // namespace pp::bench

int main(int argc, char** argv) {
  try {
    return pp::bench::run_command(argc, argv);
  } catch (const std::exception& error) {
    std::fprintf(stderr, "ppbench: error: %s\n", error.what());
    return pp::bench::kFailed;
  }
}

// ppinfo: lists plugins and devices, tests them, or measures them.
#include <charconv>

#include "common/command_line.hpp"
#include "common/tool.hpp"
#include "ppinfo/json.hpp"
#include "ppinfo/kernels.hpp"
#include "ppinfo/text.hpp"

namespace pp::apps {
namespace {

struct Options {
  bool json = false;
  bool test = false;
  bool bench = false;
  std::string device;
  std::vector<std::string> only;
  std::vector<std::string> except;
  std::string deadline;

  // Text is printed as it comes, and JSON at the end.
  void show(const std::string& text) const { print(json ? "" : text); }
};

std::chrono::seconds parse_deadline(const std::string& text) {
  constexpr int kDefault = 60;
  constexpr int kMost = 86'400;
  int seconds = text.empty() ? kDefault : 0;
  const char* end = text.data() + text.size();
  if (std::from_chars(text.data(), end, seconds).ptr != end || seconds < 1 || seconds > kMost) {
    throw UsageError("--deadline: " + quote(text) + " is not a whole number from 1 to " +
                     std::to_string(kMost));
  }
  return std::chrono::seconds(seconds);
}

int test(const Options& options) {
  const std::vector<conformance::Check> checks =
      conformance::select_checks(options.only, options.except);
  const std::chrono::seconds deadline = parse_deadline(options.deadline);
  const Inventory inventory;
  std::vector<TestResult> results;
  bool failed = false;
  for (const pp_device_info& route : inventory.select(options.device)) {
    options.show((results.empty() ? "" : "\n") + heading(route));
    TestResult result{route, why_no_kernels(route.dialect, route.no_compiler)};
    conformance::run_checks({route.id, inventory.plugin_file(route)}, checks, deadline,
                            [&](const conformance::Outcome& outcome) {
                              options.show(as_text(outcome));
                              result.outcomes.push_back(outcome);
                            });
    options.show(summary(result));
    failed = failed || result.count(conformance::Verdict::kFailed) != 0;
    results.push_back(result);
  }
  print(options.json ? as_json(results) : "");
  return failed ? kExitFailed : kExitDone;
}

BenchResult bench(const pp_device_info& route) {
  const std::string reason = why_no_kernels(route.dialect, route.no_compiler);
  if (!reason.empty()) {
    return {route, {}, reason, "measure it with a bundle or a kernel of your own"};
  }
  try {
    return {route, measure_device(route.id)};
  } catch (const std::runtime_error& error) {
    return {route,
            {},
            error.what(),
            "if memory is short, free some; otherwise run 'ppinfo --test " + std::string(route.id) +
                "' to find the fault"};
  }
}

int bench(const Options& options) {
  const Inventory inventory;
  std::vector<BenchResult> results;
  bool failed = false;
  for (const pp_device_info& route : inventory.select(options.device)) {
    options.show((results.empty() ? "" : "\n") + heading(route));
    results.push_back(bench(route));
    options.show(as_text(results.back()));
    failed = failed || !results.back().error.empty();
  }
  print(options.json ? as_json(results) : "");
  return failed ? kExitFailed : kExitDone;
}

void check_combination(const Options& options) {
  if (options.test && options.bench) {
    throw UsageError("give only one of --test and --bench");
  }
  if (!options.test && !options.bench && !options.device.empty()) {
    throw UsageError(quote(options.device) + " needs --test or --bench; see 'ppinfo --help'");
  }
  if (!options.test &&
      !(options.only.empty() && options.except.empty() && options.deadline.empty())) {
    throw UsageError("--only, --except and --deadline need --test");
  }
}

int run(int argc, char** argv) {
  if (argc > 1 && argv[1] == conformance::kWorkerFlag) {
    return conformance::run_worker({argv + 2, argv + argc});
  }
  Options options;
  CommandLine command_line("ppinfo", "Lists, tests or measures perfport's plugins and devices.");
  command_line.add_optional("DEVICE", options.device,
                            "A device (opencl:1) or a plugin (cuda); by default all");
  command_line.add_flag("--test", options.test, "Run the conformance checks on DEVICE");
  command_line.add_flag("--bench", options.bench,
                        "Measure DEVICE's bandwidth, arithmetic, transfers and launches");
  command_line.add_flag("--json", options.json, "Print JSON");
  command_line.add_repeatable("--only", "PATTERN", options.only,
                              "Run only the checks that match, such as 'table/*'");
  command_line.add_repeatable("--except", "PATTERN", options.except,
                              "Leave out the checks that match");
  command_line.add_option("--deadline", "SECONDS", options.deadline,
                          "When a check counts as hung (default: 60)");
  if (!command_line.parse(argc, argv)) {
    return kExitDone;
  }
  check_combination(options);
  if (options.test) {
    return test(options);
  }
  if (options.bench) {
    return bench(options);
  }
  const Inventory inventory;
  print(options.json ? as_json(inventory) : as_text(inventory));
  return kExitDone;
}

}  // namespace
}  // namespace pp::apps

int main(int argc, char** argv) {
  return pp::apps::run_tool("ppinfo", [&] { return pp::apps::run(argc, argv); });
}

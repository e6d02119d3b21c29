// pprun: runs a function of a C file on arrays from files, and writes the arrays that it made.
#include <chrono>
#include <cstdlib>
#include <optional>
#include <string>
#include <vector>

#include "arguments.hpp"
#include "common/blame.hpp"
#include "common/command_line.hpp"
#include "common/handles.hpp"
#include "common/source_options.hpp"
#include "common/tool.hpp"
#include "explanation.hpp"
#include "number.hpp"
#include "outputs.hpp"
#include "page/page.hpp"
#include "progress.hpp"
#include "summary.hpp"
#include "tune.hpp"

namespace pp::apps {
namespace {

constexpr const char* kFooter = R"(A VALUE is a number or, for a pointer or array, one of:
  a file          .npy, PNG or JPEG
  zeros:4x5       zeros of that shape
  random:4x5      reproducible random elements
  values:1,2,3    these elements
  @other          the same buffer as another parameter

Example:
  pprun saxpy.c saxpy n=1e6 a=2.5 x=random:1e6 y=zeros:1e6 --out y=y.npy)";

struct Options {
  SourceOptions source;
  std::string function;
  std::vector<Assignment> arguments;
  std::vector<Assignment> outputs;
  std::string device = "auto";
  uint64_t repeat = 1;
  bool tune = false;
  bool explain = false;
  bool json = false;
  std::string page;                  // of --report
  std::vector<std::string> command;  // after the tool's name

  bool times_loops() const { return explain || !page.empty(); }
};

std::optional<Options> parse_options(int argc, char** argv) {
  Options options;
  options.command.assign(argv + 1, argv + argc);
  if (const char* device = std::getenv("PP_DEVICE"); device != nullptr && *device != '\0') {
    options.device = device;
  }
  std::vector<std::string> arguments;
  std::vector<std::string> outputs;
  std::string repeat = "1";
  CommandLine command_line("pprun", "Runs a C function's parallel loops on the best device.",
                           kFooter);
  add_source_options(command_line, options.source);
  command_line.add_required("FUNCTION", options.function, "The function to call");
  command_line.add_remaining("ARGUMENTS", arguments, "NAME=VALUE for each of its parameters");
  command_line.add_repeatable("--out", "NAME=FILE", outputs, "Write an array as .npy or .png");
  command_line.add_option("--device", "DEVICE", options.device,
                          "auto, reference, a plugin (cuda), or a plugin and index (opencl:1)");
  command_line.add_option("--repeat", "N", repeat, "Time N calls on the original inputs");
  command_line.add_flag("--tune", options.tune,
                        "First try every device and variant, and keep the best");
  command_line.add_flag("--explain", options.explain, "Say where each loop ran, how and why");
  command_line.add_option("--report", "FILE.html", options.page,
                          "Write a page with a roofline, a timeline and annotated source");
  command_line.add_flag("--json", options.json, "Print the result and timing as JSON");
  if (!command_line.parse(argc, argv)) {
    return std::nullopt;
  }

  if (options.function.find('=') != std::string::npos) {
    throw UsageError("expected the function's name before " + quote(options.function));
  }
  for (const std::string& word : arguments) {
    options.arguments.push_back(parse_assignment(word, "NAME=VALUE"));
  }
  for (const std::string& word : outputs) {
    options.outputs.push_back(parse_assignment(word, "NAME=FILE after --out"));
  }
  blame("--repeat", [&] {
    const Number count = parse_number(repeat, {ElementType::kSigned, 4});
    if (count < 1) {
      throw UsageError("the count must be at least 1");
    }
    options.repeat = static_cast<uint64_t>(count);
  });
  return options;
}

// Each call names its device, so the context must not pin another from the environment.
Context create_context() {
  pp_context_desc desc = PP_INIT(pp_context_desc);
  desc.device = "auto";
  return create<Context>(pp_context_create, &desc);
}

// Finds a mistyped or unusable device before any time goes into reading arrays.
void check_device(pp_context* context, const std::string& name) {
  if (name != "reference") {
    pp_device* device = nullptr;
    check(pp_context_find_device(context, name.c_str(), &device));
  }
}

pp_statistics statistics(pp_context* context) {
  return query<pp_statistics>(pp_context_get_statistics, context);
}

struct Calls {
  pp_scalar result = {};
  std::vector<double> seconds;
  uint64_t bytes_restored = 0;  // moved between calls, and so no cost of the function's
  std::string tuning;
};

// Its calls are in no report, and its copies in no total.
void tune_ahead(const Options& options, pp_context* context, pp_function* function,
                pp_call_desc call, Arguments& arguments, Progress& progress, Calls& calls) {
  call.flags = 0;
  call.report = nullptr;
  const Tunable tunable = {.name = options.function,
                           .call = [&] { check(pp_function_call(function, &call, nullptr)); },
                           .restore = [&] { arguments.restore(); }};
  const uint64_t moved_before = statistics(context).bytes_moved;
  calls.tuning = tune(context, tunable, progress);
  calls.bytes_restored += statistics(context).bytes_moved - moved_before;
}

Calls call_repeatedly(const Options& options, pp_context* context, pp_function* function,
                      Arguments& arguments, pp_report* report, Progress& progress) {
  const std::vector<pp_value> values = arguments.load(context, progress);
  pp_call_desc call = PP_INIT(pp_call_desc);
  call.arguments = values.data();
  call.argument_count = values.size();
  call.device = options.device.c_str();
  call.flags = options.times_loops() ? PP_CALL_EXPLAIN | PP_CALL_TIME_LOOPS : 0;
  call.report = report;
  call.progress = Progress::on_loop;
  call.progress_user = &progress;

  Calls calls;
  if (options.tune && options.device != "reference") {
    tune_ahead(options, context, function, call, arguments, progress, calls);
  }
  for (uint64_t index = 0; index < options.repeat; ++index) {
    const std::string ordinal =
        ", call " + std::to_string(index + 1) + " of " + std::to_string(options.repeat);
    progress.set_stage("running " + options.function + (options.repeat > 1 ? ordinal : ""));
    if (index > 0) {
      const uint64_t moved_before = statistics(context).bytes_moved;
      arguments.restore();
      check(pp_context_finish(context));
      calls.bytes_restored += statistics(context).bytes_moved - moved_before;
    }
    call.call_count = options.repeat - index;
    const auto start = std::chrono::steady_clock::now();
    check(pp_function_call(function, &call, &calls.result));
    check(pp_context_finish(context));
    const std::chrono::duration<double> elapsed = std::chrono::steady_clock::now() - start;
    calls.seconds.push_back(elapsed.count());
  }
  return calls;
}

Summary summarise(const Options& options, pp_context* context, const pp_function* function,
                  const Calls& calls, const pp_report* report) {
  Summary summary = {.function = options.function,
                     .result_type = pp_function_result_type(function),
                     .result = calls.result,
                     .seconds = calls.seconds,
                     .statistics = statistics(context),
                     .report = report,
                     .loops_are_timed = options.times_loops()};
  summary.statistics.bytes_moved -= calls.bytes_restored;
  for (size_t index = 0; index < pp_report_count_loops(report); ++index) {
    summary.loops.push_back(query<pp_loop_report>(pp_report_get_loop, report, index));
  }
  return summary;
}

void print_summary(const Options& options, const Summary& summary) {
  print_diagnostics(pp_report_warnings(summary.report));
  print((options.explain ? format_explanation(read_visits(summary.report)) : "") +
        (options.json ? format_json(summary) : format_text(summary)));
}

int run(const Options& options) {
  const Context context = create_context();
  const Module module = load_module(context.get(), options.source);
  pp_function* function = nullptr;
  check(pp_module_get_function(module.get(), options.function.c_str(), &function));
  Arguments arguments(options.function, function, options.arguments);
  const std::vector<Output> outputs = plan_outputs(options.outputs, arguments, options.source.path);
  Output page_file;
  std::optional<page::Page> page;
  if (!options.page.empty()) {
    page_file = plan_page(options.page, outputs, arguments, module.get());
    page.emplace(context.get(), module.get(), options.command);
  }
  check_device(context.get(), options.device);

  Progress progress;
  const auto report = create<Report>(pp_report_create);
  const Calls calls =
      call_repeatedly(options, context.get(), function, arguments, report.get(), progress);
  StagedOutputs staged(outputs, progress);
  const Summary summary = summarise(options, context.get(), function, calls, report.get());
  if (page) {
    staged.add(page_file, page->finish(summary));
  }
  progress.stop();
  // Printing can fail too, and a run that fails changes no file.
  print(calls.tuning);
  print_summary(options, summary);
  staged.commit();
  return kExitDone;
}

}  // namespace
}  // namespace pp::apps

int main(int argc, char** argv) {
  return pp::apps::run_tool("pprun", [&] {
    const auto options = pp::apps::parse_options(argc, argv);
    return options ? pp::apps::run(*options) : pp::apps::kExitDone;
  });
}

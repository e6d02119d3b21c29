#include "run.hpp"

#include <algorithm>
#include <cctype>
#include <cstdlib>
#include <numeric>
#include <optional>
#include <string>
#include <vector>

#include "calls.hpp"
#include "common/blame.hpp"
#include "common/command_line.hpp"
#include "common/handles.hpp"
#include "common/median.hpp"
#include "common/shell.hpp"
#include "common/source_options.hpp"
#include "common/tool.hpp"
#include "number.hpp"
#include "outputs.hpp"
#include "progress.hpp"
#include "report/explanation.hpp"
#include "report/page.hpp"
#include "summary.hpp"

namespace pp::apps {
namespace {

constexpr const char* kFooter = R"(A VALUE is a number or, for a pointer or array, one of:
  a file          .npy, PNG or JPEG
  zeros:4x5       zeros of that shape
  random:4x5      reproducible random elements
  values:1,2,3    these elements
  @other          the same buffer as another parameter
NAME may also be a file-scope variable, or NAME.MEMBER of a struct.
Further C files may come between FILE and FUNCTION.
The function of a .stencil file is run(steps, fields..., params...).

Examples:
  pprun saxpy.c saxpy n=1e6 a=2.5 x=random:1e6 y=zeros:1e6 --out y=y.npy
  pprun heat.stencil run steps=100 u=random:512x512 --out u=u.npy)";

bool is_identifier(const std::string& word) {
  return std::ranges::all_of(word,
                             [](unsigned char c) { return std::isalnum(c) != 0 || c == '_'; });
}

// The words before the function's name are files.
void take_sources(Options& options, std::vector<std::string>& words) {
  while (!is_identifier(options.function) && options.function.find('=') == std::string::npos) {
    if (words.empty()) {
      throw UsageError("expected the function's name after " + quote(options.function));
    }
    options.source.more_paths.push_back(options.function);
    options.function = words.front();
    words.erase(words.begin());
  }
}

uint64_t parse_count(const std::string& option, const std::string& text, size_t size) {
  Number count = 0;
  blame(option, [&] {
    count = parse_number(text, {ElementType::kSigned, size});
    if (count < 1) {
      throw UsageError("the count must be at least 1");
    }
  });
  return static_cast<uint64_t>(count);
}

void take_checkpoint_steps(Options& options, const std::string& steps) {
  if (options.checkpoint.empty() != steps.empty()) {
    throw UsageError("--checkpoint FILE and --checkpoint-every N go together");
  }
  if (steps.empty()) {
    return;
  }
  options.checkpoint_steps = parse_count("--checkpoint-every", steps, 8);
  if (options.repeat > 1 || options.verify || options.tune) {
    throw UsageError(
        "--checkpoint is for a single call, so it cannot go with --repeat, --verify or --tune");
  }
}

std::optional<Options> parse_options(const char* tool, int argc, char** argv) {
  Options options;
  options.command.assign(argv + 1, argv + argc);
  if (const char* device = std::getenv("PP_DEVICE"); device != nullptr && *device != '\0') {
    options.device = device;
  }
  std::vector<std::string> arguments;
  std::vector<std::string> outputs;
  std::string repeat = "1";
  std::string checkpoint_steps;
  CommandLine command_line(tool, "Runs a C function or a stencil file on the best device.",
                           kFooter);
  add_source_options(command_line, options.source);
  command_line.add_required("FUNCTION", options.function, "The function to call");
  command_line.add_remaining("ARGUMENTS", arguments, "NAME=VALUE for each of its parameters");
  command_line.add_repeatable("--out", "NAME=FILE", outputs, "Write an array as .npy or .png");
  command_line.add_option("--device", "DEVICE", options.device,
                          "auto, reference, a plugin (cuda), a plugin and index (opencl:1), or "
                          "several to share the work: all, or a list (cuda:0,cuda:1,tbb)");
  command_line.add_option("--checkpoint", "FILE", options.checkpoint,
                          "Save the time loop's state there, and resume from it if it exists");
  command_line.add_option("--checkpoint-every", "N", checkpoint_steps,
                          "The steps between two checkpoints");
  command_line.add_option("--repeat", "N", repeat, "Time N calls on the original inputs");
  command_line.add_flag("--verify", options.verify,
                        "Check for races and bad indices, and compare with the reference");
  command_line.add_flag("--tune", options.tune,
                        "First try every device and variant, and keep the best");
  command_line.add_flag("--explain", options.explain, "Say where each loop ran, how and why");
  command_line.add_option("--report", "FILE.html", options.page,
                          "Write a page with a roofline, a timeline and annotated source");
  command_line.add_flag("--json", options.json, "Print the result and timing as JSON");
  if (!command_line.parse(argc, argv)) {
    return std::nullopt;
  }

  take_sources(options, arguments);
  if (options.function.find('=') != std::string::npos) {
    throw UsageError("expected the function's name before " + quote(options.function));
  }
  for (const std::string& word : arguments) {
    options.arguments.push_back(parse_assignment(word, "NAME=VALUE"));
  }
  for (const std::string& word : outputs) {
    options.outputs.push_back(parse_assignment(word, "NAME=FILE after --out"));
  }
  options.repeat = parse_count("--repeat", repeat, 4);
  take_checkpoint_steps(options, checkpoint_steps);
  return options;
}

// Each call names its device, so the context must not pin another from the environment. But it is
// the context's list that makes logical devices.
Context create_context(const std::string& device) {
  pp_context_desc desc = PP_INIT(pp_context_desc);
  desc.device = device.find(',') != std::string::npos ? device.c_str() : "auto";
  return create<Context>(pp_context_create, &desc);
}

page::Run describe_run(const Summary& summary, const std::vector<std::string>& words) {
  std::string command = "pprun";
  for (const std::string& word : words) {
    command += " " + shell_word(word);
  }
  return {.function = summary.function,
          .command = command,
          .result = summary.result_type != PP_TYPE_VOID ? format_result(summary) : "",
          .calls = summary.seconds.size(),
          .total_seconds = std::reduce(summary.seconds.begin(), summary.seconds.end()),
          .first_seconds = summary.seconds.front(),
          .median_seconds = median(summary.seconds),
          .statistics = summary.statistics,
          .report = summary.report};
}

void run(const Options& options, Crew& crew) {
  const bool is_first = crew.rank() == 0;
  const Context context = create_context(options.device);
  const Module module = load_module(context.get(), options.source);
  pp_function* function = nullptr;
  check(pp_module_find_function(module.get(), options.function.c_str(), &function));
  Arguments arguments(context.get(), crew, module.get(), options.function, function,
                      options.arguments);
  const std::vector<Output> outputs = plan_outputs(options.outputs, arguments, module.get());
  Output page_file;
  std::optional<page::Page> page;

  if (!options.page.empty() && is_first) {
    page_file = plan_page(options.page, outputs, arguments, module.get());
    page.emplace(context.get(), page::read_sources(module.get()));
  }
  if (!options.checkpoint.empty()) {
    check_apart("--checkpoint", options.checkpoint, outputs);
    check_apart("--checkpoint", options.checkpoint, {page_file});
  }
  // Finds a mistyped or unusable device before any time goes into reading arrays.
  crew.join(context.get(), options.device);

  Progress progress;
  if (!is_first) {
    progress.stop();
  }
  Calls calls(options, context.get(), function, arguments, crew, progress);
  calls.make();
  StagedOutputs staged(outputs, context.get(), arguments, crew, progress);
  const Summary summary = calls.summarise();
  if (page) {
    staged.add(page_file, page->finish(describe_run(summary, options.command)));
  }
  progress.stop();
  // Printing can fail too, and a run that fails changes no file.
  print(calls.tuning());
  print_diagnostics(is_first ? calls.warnings() : "");
  print((options.explain ? format_explanation(read_visits(summary.report)) : "") +
        (options.json ? format_json(summary) : format_text(summary)));
  crew.sum(0);  // so that no file changes unless every process has got this far
  staged.commit();
}

}  // namespace

void run_command(const char* tool, int argc, char** argv, Crew& crew) {
  if (const std::optional<Options> options = parse_options(tool, argc, argv)) {
    run(*options, crew);
  }
}

}  // namespace pp::apps

// pprun: runs a C function or a stencil file on arrays from files, and writes the arrays that it
// made.
#include <algorithm>
#include <cctype>
#include <cstdlib>
#include <optional>
#include <string>
#include <vector>

#include "calls.hpp"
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

std::optional<Options> parse_options(int argc, char** argv) {
  Options options;
  options.command.assign(argv + 1, argv + argc);
  if (const char* device = std::getenv("PP_DEVICE"); device != nullptr && *device != '\0') {
    options.device = device;
  }
  std::vector<std::string> arguments;
  std::vector<std::string> outputs;
  std::string repeat = "1";
  CommandLine command_line("pprun", "Runs a C function or a stencil file on the best device.",
                           kFooter);
  add_source_options(command_line, options.source);
  command_line.add_required("FUNCTION", options.function, "The function to call");
  command_line.add_remaining("ARGUMENTS", arguments, "NAME=VALUE for each of its parameters");
  command_line.add_repeatable("--out", "NAME=FILE", outputs, "Write an array as .npy or .png");
  command_line.add_option("--device", "DEVICE", options.device,
                          "auto, reference, a plugin (cuda), or a plugin and index (opencl:1)");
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

int run(const Options& options) {
  const Context context = create_context();
  const Module module = load_module(context.get(), options.source);
  pp_function* function = nullptr;
  check(pp_module_get_function(module.get(), options.function.c_str(), &function));
  Arguments arguments(context.get(), module.get(), options.function, function, options.arguments);
  const std::vector<Output> outputs = plan_outputs(options.outputs, arguments, module.get());
  Output page_file;
  std::optional<page::Page> page;
  if (!options.page.empty()) {
    page_file = plan_page(options.page, outputs, arguments, module.get());
    page.emplace(context.get(), module.get(), options.command);
  }
  check_device(context.get(), options.device);

  Progress progress;
  Calls calls(options, context.get(), function, arguments, progress);
  calls.make();
  StagedOutputs staged(outputs, context.get(), arguments, progress);
  const Summary summary = calls.summarise();
  if (page) {
    staged.add(page_file, page->finish(summary));
  }
  progress.stop();
  // Printing can fail too, and a run that fails changes no file.
  print(calls.tuning());
  print_diagnostics(calls.warnings());
  print((options.explain ? format_explanation(read_visits(summary.report)) : "") +
        (options.json ? format_json(summary) : format_text(summary)));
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

// ppcc: checks a source file, and writes its device code, header or bundle, without any device.

#include <algorithm>
#include <functional>
#include <optional>
#include <string>
#include <vector>

#include "c_text.hpp"
#include "common/command_line.hpp"
#include "common/handles.hpp"
#include "common/source_options.hpp"
#include "common/tool.hpp"
#include "embedding.hpp"
#include "functions.hpp"
#include "header.hpp"
#include "outputs.hpp"
#include "verdicts.hpp"

namespace pp::apps {
namespace {

struct Options {
  SourceOptions source;
  std::vector<std::string> functions;
  bool check = false;
  std::string dialect;
  bool bundle = false;
  std::vector<std::string> targets;
  bool header = false;
  std::string prefix;
  std::string embed;
  std::string depfile;
  std::string output;
};

void require_usage(bool condition, const std::string& rule) {
  if (!condition) {
    throw UsageError(rule + "; see 'ppcc --help'");
  }
}

// "NAME", or "FILE:NAME" for one of several static functions.
bool names_function(const std::string& word) {
  return is_identifier(word.substr(word.rfind(':') + 1));
}

std::optional<Options> parse_options(int argc, char** argv) {
  Options options;
  CommandLine line("ppcc", "Checks a C or stencil file, or compiles it ahead of time.");
  add_source_options(line, options.source);
  std::vector<std::string> words;
  line.add_remaining("FILE|FUNCTION", words,
                     "Further C files, and the functions (default: all that have directives)");
  line.add_flag("--check", options.check, "List each function as taken or refused, and why");
  line.add_choice("--emit",
                  {PP_DIALECT_C, PP_DIALECT_CUDA, PP_DIALECT_HIP, PP_DIALECT_OPENCL,
                   PP_DIALECT_WGSL, "ir", "dot"},
                  options.dialect, "Print the device code as one unit, or a stencil file's graph");
  line.add_flag("--bundle", options.bundle, "Write a bundle, even with no --target");
  line.add_repeatable("--target", "PLUGIN:ARCH", options.targets,
                      "Put binaries in the bundle, as for cuda:sm_90");
  line.add_flag("--header", options.header, "Print a header for calls from C and C++");
  line.add_option("--prefix", "TEXT", options.prefix, "Put this before the header's names");
  line.add_option("--embed", "FILE", options.embed,
                  "With --header, write the bundle as a source file that the header loads");
  line.add_option("--depfile", "FILE", options.depfile, "Write the files read, as rules for make");
  line.add_option("-o", "FILE", options.output, "Where to write (default: standard output)");
  if (!line.parse(argc, argv)) {
    return std::nullopt;
  }
  for (const std::string& word : words) {
    (names_function(word) ? options.functions : options.source.more_paths).push_back(word);
  }
  options.bundle = options.bundle || (!options.targets.empty() && options.embed.empty());
  require_usage(options.header || (options.embed.empty() && options.prefix.empty()),
                "--embed and --prefix go with --header");
  require_usage(!options.header || options.targets.empty() || !options.embed.empty(),
                "--target with --header needs --embed FILE, to hold the binaries");
  require_usage(options.check + !options.dialect.empty() + options.header + options.bundle == 1,
                "give either --check, --emit DIALECT, --header, --bundle or --target PLUGIN:ARCH");
  require_usage(!options.bundle || !options.output.empty(), "a bundle needs -o FILE");
  require_usage(options.depfile.empty() || !options.output.empty(), "--depfile needs -o FILE");
  require_usage(is_identifier(options.prefix + "name"),
                "--prefix " + quote(options.prefix) + " cannot start a name in C");
  return options;
}

void append(void* text, const char* bytes, size_t size) {
  static_cast<std::string*>(text)->append(bytes, size);
}

std::vector<pp_function*> handles_of(const std::vector<CheckedFunction>& functions) {
  std::vector<pp_function*> handles;
  for (const CheckedFunction& function : functions) {
    handles.push_back(function.handle);
  }
  return handles;
}

std::string emit(const std::vector<CheckedFunction>& functions, const std::string& dialect) {
  std::string code;
  check(pp_emit(handles_of(functions).data(), functions.size(), dialect.c_str(), append, &code));
  return code;
}

std::string make_bundle(pp_module* module, const std::vector<CheckedFunction>& functions,
                        const std::vector<std::string>& targets) {
  const std::vector<pp_function*> handles = handles_of(functions);
  const std::vector<const char*> names = c_strings(targets);
  const pp_bundle_desc desc = {.struct_size = sizeof desc,
                               .functions = handles.data(),
                               .function_count = handles.size(),
                               .targets = names.data(),
                               .target_count = names.size()};
  std::string bundle;
  check(pp_module_bundle(module, &desc, append, &bundle));
  return bundle;
}

std::vector<std::string> files_read(const pp_module* module) {
  std::vector<std::string> files;
  for (size_t index = 0; index < pp_module_count_files(module); ++index) {
    files.emplace_back(pp_module_get_file(module, index));
  }
  return files;
}

std::string main_content(pp_module* module, const std::vector<CheckedFunction>& functions,
                         const Options& options) {
  if (options.header) {
    const std::string symbol = options.embed.empty() ? "" : embedded_symbol(options.embed);
    return make_header(functions, {options.source.path, options.prefix, symbol});
  }
  if (options.bundle) {
    return make_bundle(module, functions, options.targets);
  }
  return emit(functions, options.dialect);
}

// A refusal leaves files as they were, so a build that makes the listing fails again next time.
int check_module(pp_module* module, const Options& options) {
  const Verdicts verdicts = judge_functions(module, options.source.path, options.functions);
  if (!verdicts.diagnostics.empty()) {
    print_diagnostics(verdicts.diagnostics);
    print(verdicts.listing);
    return kExitFailed;
  }
  const std::vector<std::string> inputs = files_read(module);
  std::vector<Output> outputs = {{"-o", options.output, verdicts.listing}};
  if (!options.depfile.empty()) {
    outputs.push_back({"--depfile", options.depfile, make_depfile(options.output, inputs)});
  }
  write_outputs(outputs, inputs);
  return kExitDone;
}

int run(const Options& options) {
  const Context context =
      options.targets.empty() ? Context() : create<Context>(pp_context_create, nullptr);
  const Module module = load_module(context.get(), options.source);
  if (options.check) {
    return check_module(module.get(), options);
  }
  std::vector<CheckedFunction> functions =
      check_functions(module.get(), options.source.path, options.functions);
  if ((options.bundle || options.header) && options.functions.empty()) {
    add_entry_points(module.get(), functions);
  }
  // Other files have static helpers of the same names, and no application calls them.
  if (options.header && !std::ranges::all_of(functions, &CheckedFunction::is_helper)) {
    std::erase_if(functions, std::mem_fn(&CheckedFunction::is_helper));
  }

  const bool embeds = !options.embed.empty();
  const std::vector<std::string> inputs = files_read(module.get());
  std::vector<Output> outputs = {{.option = "-o",
                                  .path = options.output,
                                  .content = main_content(module.get(), functions, options),
                                  .keeps_time = embeds}};
  if (embeds) {
    const std::string bundle = make_bundle(module.get(), functions, options.targets);
    outputs.push_back(
        {"--embed", options.embed,
         make_embedded_source(embedded_symbol(options.embed), options.source.path, bundle)});
  }
  if (!options.depfile.empty()) {
    outputs.push_back({"--depfile", options.depfile,
                       make_depfile(embeds ? options.embed : options.output, inputs)});
  }
  write_outputs(outputs, inputs);
  return kExitDone;
}

}  // namespace
}  // namespace pp::apps

int main(int argc, char** argv) {
  return pp::apps::run_tool("ppcc", [&] {
    const auto options = pp::apps::parse_options(argc, argv);
    return options ? pp::apps::run(*options) : pp::apps::kExitDone;
  });
}

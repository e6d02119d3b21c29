// ppcc: checks a source file, and writes its device code, header or bundle, without any device.
#include <optional>
#include <string>
#include <vector>

#include "common/command_line.hpp"
#include "common/handles.hpp"
#include "common/source_options.hpp"
#include "common/tool.hpp"
#include "functions.hpp"
#include "outputs.hpp"

namespace pp::apps {
namespace {

struct Options {
  SourceOptions source;
  std::vector<std::string> functions;
  bool check = false;
  std::string dialect;
  bool bundle = false;
  std::vector<std::string> targets;
  std::string output;
};

void require_usage(bool condition, const std::string& rule) {
  if (!condition) {
    throw UsageError(rule + "; see 'ppcc --help'");
  }
}

std::optional<Options> parse_options(int argc, char** argv) {
  Options options;
  CommandLine line("ppcc", "Checks a C file for perfport, or compiles it ahead of time.");
  add_source_options(line, options.source);
  line.add_remaining("FUNCTION", options.functions, "Default: every function that has directives");
  line.add_flag("--check", options.check, "Report what perfport would refuse");
  line.add_choice("--emit",
                  {PP_DIALECT_C, PP_DIALECT_CUDA, PP_DIALECT_HIP, PP_DIALECT_OPENCL, "ir"},
                  options.dialect, "Print the device code as one translation unit");
  line.add_flag("--bundle", options.bundle, "Write a bundle, even with no --target");
  line.add_repeatable("--target", "PLUGIN:ARCH", options.targets,
                      "Put binaries in the bundle, as for cuda:sm_90");
  line.add_option("-o", "FILE", options.output, "Where to write (default: standard output)");
  if (!line.parse(argc, argv)) {
    return std::nullopt;
  }
  options.bundle = options.bundle || !options.targets.empty();
  require_usage(options.check + !options.dialect.empty() + options.bundle == 1,
                "give either --check, --emit DIALECT, --bundle or --target PLUGIN:ARCH");
  require_usage(!options.bundle || !options.output.empty(), "a bundle needs -o FILE");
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

int run(const Options& options) {
  const Context context =
      options.targets.empty() ? Context() : create<Context>(pp_context_create, nullptr);
  const Module module = load_module(context.get(), options.source);
  std::vector<CheckedFunction> functions =
      check_functions(module.get(), options.source.path, options.functions);
  if (options.bundle && options.functions.empty()) {
    add_entry_points(module.get(), functions);
  }

  Output output = {"-o", options.output};
  if (options.check) {
    for (const CheckedFunction& function : functions) {
      output.content += function.name + ": ok\n";
    }
  } else if (options.bundle) {
    output.content = make_bundle(module.get(), functions, options.targets);
  } else {
    output.content = emit(functions, options.dialect);
  }
  write_outputs({output}, {options.source.path});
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

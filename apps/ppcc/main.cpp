// ppcc: checks a source file, or prints its device code, without any device.
#include <set>
#include <string>
#include <vector>

#include "common/command_line.hpp"
#include "common/handles.hpp"
#include "common/source_options.hpp"
#include "common/tool.hpp"

namespace pp::apps {
namespace {

// The functions with directives or, if there are none, all but main.
std::vector<std::string> default_functions(const pp_module* module, const std::string& path) {
  std::vector<std::string> with_directives;
  std::vector<std::string> others;
  for (size_t index = 0; index < pp_module_count_functions(module); ++index) {
    const auto definition = query<pp_definition>(pp_module_get_definition, module, index);
    const std::string name = definition.name;
    if (definition.has_directives != 0) {
      with_directives.push_back(name);
    } else if (name != "main") {
      others.push_back(name);
    }
  }
  if (with_directives.empty() && others.empty()) {
    throw std::runtime_error(quote(path) + " defines no function for perfport to run");
  }
  return with_directives.empty() ? others : with_directives;
}

// Checks every function, then throws all the refusals together.
std::vector<pp_function*> check_functions(pp_module* module,
                                          const std::vector<std::string>& names) {
  std::vector<pp_function*> functions;
  std::string refusals;
  std::set<std::string> seen;  // A faulty helper is refused once for each of its callers.
  for (const std::string& name : names) {
    pp_function* function = nullptr;
    const pp_status status = pp_module_get_function(module, name.c_str(), &function);
    if (status != PP_ERROR_SOURCE) {
      check(status);
      functions.push_back(function);
    } else if (const std::string refusal = pp_last_error(); seen.insert(refusal).second) {
      refusals += refusal.ends_with('\n') ? refusal : refusal + "\n";
    }
  }
  if (!refusals.empty()) {
    throw Error(PP_ERROR_SOURCE, refusals);
  }
  return functions;
}

std::string emit(const std::vector<pp_function*>& functions, const std::string& dialect) {
  std::string code;
  const auto append = [](void* user, const char* text, size_t size) {
    static_cast<std::string*>(user)->append(text, size);
  };
  check(pp_emit(functions.data(), functions.size(), dialect.c_str(), append, &code));
  return code;
}

int run(int argc, char** argv) {
  SourceOptions source;
  std::string function;
  bool only_check = false;
  std::string dialect;
  CommandLine command_line("ppcc", "Checks a C file for perfport, or prints its device code.");
  add_source_options(command_line, source);
  command_line.add_optional("FUNCTION", function, "Default: every function that has directives");
  command_line.add_flag("--check", only_check, "Report what perfport would refuse");
  command_line.add_choice("--emit",
                          {PP_DIALECT_C, PP_DIALECT_CUDA, PP_DIALECT_HIP, PP_DIALECT_OPENCL, "ir"},
                          dialect, "Print the device code as one translation unit");
  if (!command_line.parse(argc, argv)) {
    return kExitDone;
  }
  if (only_check != dialect.empty()) {
    throw UsageError("give either --check or --emit DIALECT; see 'ppcc --help'");
  }

  const Module module = load_module(nullptr, source);
  const std::vector<std::string> names =
      function.empty() ? default_functions(module.get(), source.path) : std::vector{function};
  const std::vector<pp_function*> functions = check_functions(module.get(), names);
  if (only_check) {
    for (const std::string& name : names) {
      print(name + ": ok\n");
    }
  } else {
    print(emit(functions, dialect));
  }
  return kExitDone;
}

}  // namespace
}  // namespace pp::apps

int main(int argc, char** argv) {
  return pp::apps::run_tool("ppcc", [&] { return pp::apps::run(argc, argv); });
}

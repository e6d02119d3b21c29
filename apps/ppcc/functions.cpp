#include "functions.hpp"

#include <algorithm>
#include <sstream>

#include "common/handles.hpp"
#include "common/tool.hpp"

namespace pp::apps {
namespace {

std::vector<pp_definition> definitions_but_main(const pp_module* module) {
  std::vector<pp_definition> definitions;
  for (size_t index = 0; index < pp_module_count_definitions(module); ++index) {
    const auto definition = query<pp_definition>(pp_module_get_definition, module, index);
    if (definition.has_directives != 0 || std::string_view(definition.name) != "main") {
      definitions.push_back(definition);
    }
  }
  return definitions;
}

std::vector<CheckedFunction> default_functions(const pp_module* module, const std::string& path) {
  std::vector<CheckedFunction> with_directives;
  std::vector<CheckedFunction> others;
  for (const pp_definition& definition : definitions_but_main(module)) {
    (definition.has_directives != 0 ? with_directives : others)
        .push_back({.name = definition.name, .is_helper = definition.is_static != 0});
  }
  if (with_directives.empty() && others.empty()) {
    throw std::runtime_error(quote(path) + " defines no function for perfport to run");
  }
  return with_directives.empty() ? others : with_directives;
}

}  // namespace

void Refusals::add(const std::string& refusal) {
  std::istringstream lines(refusal);
  bool is_new = true;
  for (std::string line; std::getline(lines, line);) {
    if (is_located(line)) {
      is_new = seen_.insert(line).second;
    }
    text_ += is_new ? line + "\n" : "";
  }
}

bool contains(const std::vector<CheckedFunction>& functions, const std::string& name) {
  return std::ranges::count(functions, name, &CheckedFunction::name) != 0;
}

bool accept(pp_module* module, CheckedFunction& function) {
  const pp_status status = pp_module_find_function(module, function.name.c_str(), &function.handle);
  if (status == PP_ERROR_SOURCE) {
    return false;
  }
  check(status);
  return true;
}

std::vector<CheckedFunction> choose_functions(pp_module* module, const std::string& path,
                                              const std::vector<std::string>& names) {
  std::vector<CheckedFunction> functions;
  if (names.empty()) {
    functions = default_functions(module, path);
  }
  for (const std::string& name : names) {
    if (!contains(functions, name)) {
      functions.push_back({.name = name});
    }
  }
  return functions;
}

std::vector<CheckedFunction> check_functions(pp_module* module, const std::string& path,
                                             const std::vector<std::string>& names) {
  std::vector<CheckedFunction> functions = choose_functions(module, path, names);
  Refusals refusals;
  for (CheckedFunction& function : functions) {
    if (!accept(module, function)) {
      refusals.add(pp_last_error());
    }
  }
  if (!refusals.text().empty()) {
    throw Error(PP_ERROR_SOURCE, refusals.text());
  }
  return functions;
}

void add_entry_points(pp_module* module, std::vector<CheckedFunction>& functions) {
  for (const pp_definition& definition : definitions_but_main(module)) {
    CheckedFunction function = {.name = definition.name};
    if (definition.is_static == 0 && !contains(functions, function.name) &&
        accept(module, function)) {
      functions.push_back(function);
    }
  }
}

}  // namespace pp::apps

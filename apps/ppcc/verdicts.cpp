#include "verdicts.hpp"

#include <algorithm>

#include "common/handles.hpp"
#include "functions.hpp"

namespace pp::apps {
namespace {

// "FILE:LINE:COLUMN: CAUSE", from the first error.
std::string first_cause(const std::string& refusal) {
  constexpr std::string_view kSeverity = " error:";
  std::string line = refusal.substr(0, refusal.find('\n'));
  if (const size_t at = line.find(kSeverity); at != std::string::npos) {
    line.erase(at, kSeverity.size());
  }
  return line;
}

}  // namespace

Verdicts judge_functions(pp_module* module, const std::string& path,
                         const std::vector<std::string>& names) {
  const std::vector<CheckedFunction> needed = choose_functions(module, path, names);
  std::vector<CheckedFunction> listed = needed;
  if (names.empty()) {
    listed.clear();
    for (size_t index = 0; index < pp_module_count_definitions(module); ++index) {
      listed.push_back(
          {.name = query<pp_definition>(pp_module_get_definition, module, index).name});
    }
  }
  Verdicts verdicts;
  Refusals refusals;
  for (CheckedFunction& function : listed) {
    if (accept(module, function)) {
      verdicts.listing += function.name + ": taken\n";
      continue;
    }
    const std::string refusal = pp_last_error();
    const bool is_needed = contains(needed, function.name);
    verdicts.listing +=
        function.name +
        (is_needed ? ": refused: " : ": refused, but not needed as an entry point: ") +
        first_cause(refusal) + "\n";
    if (is_needed) {
      refusals.add(refusal);
    }
  }
  verdicts.diagnostics = refusals.text();
  return verdicts;
}

}  // namespace pp::apps

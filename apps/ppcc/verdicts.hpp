// What --check says of a module.
#pragma once

#include <perfport/compiler.h>

#include <string>
#include <vector>

namespace pp::apps {

struct Verdicts {
  std::string listing;      // A line for each function: taken, or refused and why.
  std::string diagnostics;  // In full, of the functions that the other actions would need.
};

// Judges the named functions, or with no names all that the module defines.
Verdicts judge_functions(pp_module* module, const std::string& path,
                         const std::vector<std::string>& names);

}  // namespace pp::apps

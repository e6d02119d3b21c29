// Which functions of a file ppcc works on.
#pragma once

#include <perfport/compiler.h>

#include <string>
#include <vector>

namespace pp::apps {

struct CheckedFunction {
  std::string name;
  pp_function* handle = nullptr;
  bool is_helper = false;  // Static, and not asked for by name.
};

// Checks the named functions, and throws all their refusals together. With no names, it takes the
// functions with directives or, if there are none, all but main.
std::vector<CheckedFunction> check_functions(pp_module* module, const std::string& path,
                                             const std::vector<std::string>& names);

// Adds the other external functions that perfport accepts, since a function with no directive of
// its own may call those with one. The rest, such as those that read files, are not for perfport.
void add_entry_points(pp_module* module, std::vector<CheckedFunction>& functions);

}  // namespace pp::apps

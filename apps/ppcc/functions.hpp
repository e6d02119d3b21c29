// Which functions of a file ppcc works on.
#pragma once

#include <perfport/compiler.h>

#include <set>
#include <string>
#include <vector>

namespace pp::apps {

struct CheckedFunction {
  std::string name;
  pp_function* handle = nullptr;
  bool is_helper = false;  // Static, and not asked for by name.
};

// The diagnostics of several functions. A faulty helper is refused once for each of its callers.
class Refusals {
 public:
  void add(const std::string& refusal);
  const std::string& text() const { return text_; }

 private:
  std::set<std::string> seen_;  // the first line of each error
  std::string text_;
};

bool contains(const std::vector<CheckedFunction>& functions, const std::string& name);

// False if the source is refused, for the reason in pp_last_error().
bool accept(pp_module* module, CheckedFunction& function);

// The named functions. With no names, those with directives or, if there are none, all but main.
std::vector<CheckedFunction> choose_functions(pp_module* module, const std::string& path,
                                              const std::vector<std::string>& names);

// Checks those, and throws all their refusals together.
std::vector<CheckedFunction> check_functions(pp_module* module, const std::string& path,
                                             const std::vector<std::string>& names);

// Adds the other external functions that perfport accepts, since a function with no directive of
// its own may call those with one. The rest, such as those that read files, are not for perfport.
void add_entry_points(pp_module* module, std::vector<CheckedFunction>& functions);

}  // namespace pp::apps

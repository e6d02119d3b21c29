// File-scope variables, which the command line names as it does parameters.
#pragma once

#include <optional>
#include <string>
#include <vector>

#include "array.hpp"

namespace pp::apps {

// Nothing if the module has none of that name.
std::optional<pp_variable> find_variable(pp_module* module, const std::string& name);

// Those that the function uses and could change.
std::vector<pp_variable> changeable_variables(const pp_function* function);

ElementType element_type(const pp_variable& variable);

// Of an array or a struct, if its declaration gives all of it.
std::optional<Shape> declared_shape(const pp_variable& variable);

// What it holds now: a scalar, an array, or all from a pointer to the end of its array.
Array read_variable(pp_context* context, pp_module* module, const std::string& name);

}  // namespace pp::apps

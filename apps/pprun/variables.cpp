#include "variables.hpp"

#include <algorithm>
#include <cstring>

#include "record.hpp"

namespace pp::apps {

std::optional<pp_variable> find_variable(pp_module* module, const std::string& name) {
  pp_variable variable = PP_INIT(pp_variable);
  const pp_status status = pp_module_find_variable(module, name.c_str(), &variable);
  if (status == PP_ERROR_NOT_FOUND) {
    return std::nullopt;
  }
  check(status);
  return variable;
}

std::vector<pp_variable> changeable_variables(const pp_function* function) {
  std::vector<pp_variable> variables;
  for (size_t index = 0; index < pp_function_count_variables(function); ++index) {
    const auto variable = query<pp_variable>(pp_function_get_variable, function, index);
    if (variable.is_const == 0) {
      variables.push_back(variable);
    }
  }
  return variables;
}

ElementType element_type(const pp_variable& variable) {
  // The interface does not tell a variable's plain `char` from a signed one.
  return variable.record != nullptr ? record_type(variable.record) : element_type(variable.type);
}

std::optional<Shape> declared_shape(const pp_variable& variable) {
  const Shape shape(variable.extents, variable.extents + variable.rank);
  const bool is_whole = variable.kind != PP_VARIABLE_POINTER && std::ranges::count(shape, 0) == 0;
  return is_whole ? std::optional(shape) : std::nullopt;
}

Array read_variable(pp_context* context, pp_module* module, const std::string& name) {
  const auto variable = query<pp_variable>(pp_module_find_variable, module, name.c_str());
  const ElementType type = element_type(variable);
  pp_value value = {};
  check(pp_module_get_value(module, name.c_str(), &value));
  if (value.kind == PP_VALUE_SCALAR) {
    Array array(type, listed(scalar_bytes(value.as.scalar, type), {}));
    array.load(context);
    return array;
  }
  const bool is_buffer = value.kind == PP_VALUE_BUFFER;
  const uint64_t count = (is_buffer ? value.as.buffer.size : value.as.host.size) / type.size;
  // Rows of what a pointer points to, if they come out even.
  Shape shape(variable.extents, variable.extents + variable.rank);
  if (!declared_shape(variable)) {
    std::erase(shape, 0);
    const uint64_t row = count_elements(shape);
    shape.insert(shape.begin(), count / row);
    shape = count % row == 0 ? shape : Shape{count};
  }
  if (is_buffer) {
    return {type, shape, value.as.buffer};
  }
  const auto* first = static_cast<const std::byte*>(value.as.host.data);
  Array array(type, listed({first, first + count * type.size}, shape));
  array.load(context);
  return array;
}

}  // namespace pp::apps

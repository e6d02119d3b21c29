#include "arguments.hpp"

#include <sys/sysinfo.h>

#include <algorithm>
#include <utility>

#include "common/blame.hpp"
#include "common/file.hpp"
#include "common/units.hpp"
#include "generated.hpp"
#include "npy.hpp"
#include "number.hpp"
#include "picture.hpp"

namespace pp::apps {
namespace {

std::string declaration(const pp_parameter& parameter) {
  return c_name(element_type(parameter)) + (parameter.is_array != 0 ? " *" : " ") + parameter.name;
}

pp_scalar parse_scalar(const pp_parameter& parameter, const std::string& text) {
  if (!is_number(text)) {
    throw UsageError(quote(declaration(parameter)) + " takes a number, such as 42 or 1e6");
  }
  const ElementType type = element_type(parameter);
  const Number number = parse_number(text, type);
  switch (type.kind) {
  case ElementType::kFloat:
    return {.f = static_cast<double>(number)};
  case ElementType::kSigned:
    return {.i = static_cast<int64_t>(number)};
  default:
    return {.u = static_cast<uint64_t>(number)};
  }
}

// A file is known by its content, whatever its name.
ArraySource open_file(const std::string& path, ElementType type) {
  InputFile file(path);
  const std::string head = file.head(8);
  if (is_npy(head)) {
    return open_npy(std::move(file), type);
  }
  if (is_picture(head)) {
    return open_picture(std::move(file), type);
  }
  if (head.starts_with("PK\3\4")) {
    throw std::runtime_error("this is a zip archive, such as .npz; save one array with numpy.save");
  }
  throw std::runtime_error(head.empty() ? "the file is empty"
                                        : "this is not a .npy, PNG or JPEG file");
}

}  // namespace

Assignment parse_assignment(const std::string& word, const std::string& form) {
  const size_t equals = word.find('=');
  if (equals == std::string::npos || equals == 0 || equals + 1 == word.size()) {
    throw UsageError("expected " + form + ", but found " + quote(word));
  }
  return {word.substr(0, equals), word.substr(equals + 1)};
}

Arguments::Arguments(const std::string& function_name, const pp_function* function,
                     const std::vector<Assignment>& assignments)
    : function_name_(function_name) {
  for (size_t index = 0; index < pp_function_count_parameters(function); ++index) {
    arguments_.push_back({query<pp_parameter>(pp_function_get_parameter, function, index)});
  }
  assign(assignments);
  for (Argument& argument : arguments_) {
    blame(argument.assignment.text(), [&] {
      if (argument.parameter.is_array == 0) {
        argument.scalar = parse_scalar(argument.parameter, argument.assignment.value);
      } else if (!argument.is_alias()) {
        open_array(argument);
      }
    });
  }
  for (Argument& argument : arguments_) {
    if (argument.is_alias()) {
      blame(argument.assignment.text(), [&] { resolve_alias(argument); });
    }
  }
}

const Array& Arguments::array(const std::string& name) const {
  const Argument& argument = arguments_[find(name)];
  if (!argument.array) {
    throw UsageError(quote(declaration(argument.parameter)) + " is not an array");
  }
  return *argument.array;
}

std::vector<pp_value> Arguments::load(pp_context* context, Progress& progress) {
  check_memory();
  for (Argument& argument : arguments_) {
    if (argument.array && !argument.is_alias()) {
      progress.set_stage("loading " + argument.assignment.name);
      blame(argument.assignment.text(), [&] { argument.array->load(context); });
    }
  }
  std::vector<pp_value> values;
  for (const Argument& argument : arguments_) {
    const pp_type type = argument.parameter.type;
    values.push_back(argument.array
                         ? pp_value{PP_VALUE_BUFFER, type, {.buffer = argument.array->view()}}
                         : pp_value{PP_VALUE_SCALAR, type, {.scalar = argument.scalar}});
  }
  return values;
}

void Arguments::restore() {
  for (Argument& owner : arguments_) {
    const auto writes_it = [&](const Argument& argument) {
      return argument.array == owner.array && argument.parameter.is_written != 0;
    };
    if (owner.array && !owner.is_alias() && std::ranges::any_of(arguments_, writes_it)) {
      blame(owner.assignment.text(), [&] { owner.array->restore(); });
    }
  }
}

size_t Arguments::find(const std::string& name) const {
  for (size_t index = 0; index < arguments_.size(); ++index) {
    if (arguments_[index].parameter.name == name) {
      return index;
    }
  }
  throw UsageError("there is no parameter " + quote(name) + " in " + signature());
}

std::string Arguments::signature() const {
  std::string parameters;
  for (const Argument& argument : arguments_) {
    parameters += parameters.empty() ? "" : ", ";
    parameters += declaration(argument.parameter);
  }
  return function_name_ + "(" + parameters + ")";
}

void Arguments::assign(const std::vector<Assignment>& assignments) {
  for (const Assignment& assignment : assignments) {
    Assignment& slot = arguments_[find(assignment.name)].assignment;
    if (!slot.name.empty()) {
      throw UsageError("parameter " + quote(assignment.name) + " is given twice");
    }
    slot = assignment;
  }
  std::string missing;
  for (const Argument& argument : arguments_) {
    if (argument.assignment.name.empty()) {
      missing += missing.empty() ? "" : ", ";
      missing += quote(argument.parameter.name);
    }
  }
  if (!missing.empty()) {
    throw UsageError("missing NAME=VALUE for " + missing + " of " + signature());
  }
}

// Linux grants each array that would fit alone, and kills the process when they do not all fit.
void Arguments::check_memory() const {
  struct sysinfo machine = {};
  if (::sysinfo(&machine) != 0) {
    return;
  }
  const double memory =
      static_cast<double>(machine.totalram + machine.totalswap) * machine.mem_unit;
  double needed = 0;
  for (const Argument& argument : arguments_) {
    if (argument.array && !argument.is_alias()) {
      blame(argument.assignment.text(), [&] {
        needed += static_cast<double>(argument.array->bytes_to_load());
        if (needed > memory) {
          throw std::runtime_error("out of memory: the arrays up to this one take " +
                                   format_bytes(needed) + ", and the machine has " +
                                   format_bytes(memory));
        }
      });
    }
  }
}

void Arguments::open_array(Argument& argument) {
  const auto& [name, value] = argument.assignment;
  const ElementType type = element_type(argument.parameter);
  if (is_number(value)) {
    throw UsageError(quote(declaration(argument.parameter)) +
                     " takes an array: a file, zeros:SHAPE, random:SHAPE or @other. For a "
                     "pointer to this one number, write " +
                     name + "=values:" + value);
  }
  std::optional<ArraySource> source = generate_array(name, value, type);
  if (!source) {
    source = open_file(value, type);
    input_paths_.push_back(value);
  }
  argument.array = std::make_shared<Array>(type, std::move(*source));
}

void Arguments::resolve_alias(Argument& argument) {
  const Argument* owner = &argument;
  for (size_t steps = 0; owner->is_alias(); ++steps) {
    if (steps == arguments_.size()) {
      throw UsageError("the @ references form a cycle; give one of the arrays a value");
    }
    owner = &arguments_[find(owner->assignment.value.substr(1))];
  }
  if (!owner->array || owner->parameter.type != argument.parameter.type) {
    throw UsageError(quote(declaration(argument.parameter)) + " cannot share a buffer with " +
                     quote(declaration(owner->parameter)) + ", whose type differs");
  }
  argument.array = owner->array;
}

}  // namespace pp::apps

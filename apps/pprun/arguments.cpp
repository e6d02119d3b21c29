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
#include "record.hpp"
#include "variables.hpp"

namespace pp::apps {
namespace {

pp_scalar parse_scalar(const std::string& declaration, const ElementType& type,
                       const std::string& text) {
  if (!is_number(text)) {
    throw UsageError(quote(declaration) + " takes a number, such as 42 or 1e6");
  }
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
ArraySource open_file(const std::string& path, const ElementType& type, Crew& crew) {
  InputFile file(path);
  const std::string head = file.head(8);
  if (is_npy(head)) {
    return open_npy(path, std::move(file), type, crew);
  }
  if (is_picture(head)) {
    if (type.record) {
      throw std::runtime_error("a picture cannot fill an array of " + c_name(type) +
                               "; save it as a .npy file with a structured dtype");
    }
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

std::string Arguments::Argument::subject() const {
  return assignment.name.empty() ? members.front().text() : assignment.text();
}

std::string Arguments::Argument::declaration() const {
  std::string text = c_name(type) + (is_pointer ? " *" : " ") + name;
  for (const uint64_t extent : shape.value_or(Shape())) {
    text += "[" + std::to_string(extent) + "]";
  }
  return text;
}

pp_value Arguments::Argument::value() const {
  return array ? pp_value{PP_VALUE_BUFFER, public_type, {.buffer = array->view()}}
               : pp_value{PP_VALUE_SCALAR, public_type, {.scalar = scalar}};
}

Arguments::Arguments(pp_context* context, Crew& crew, pp_module* module,
                     const std::string& function_name, const pp_function* function,
                     const std::vector<Assignment>& assignments)
    : crew_(crew), module_(module), function_(function), function_name_(function_name) {
  for (size_t index = 0; index < pp_function_count_parameters(function); ++index) {
    const auto parameter = query<pp_parameter>(pp_function_get_parameter, function, index);
    const bool is_record = parameter.record != nullptr;
    const bool is_pointer = parameter.is_array != 0;
    arguments_.push_back({.name = parameter.name,
                          .public_type = parameter.type,
                          .type = is_record
                                      ? record_type(parameter.record)
                                      : element_type(parameter.type, parameter.is_plain_char != 0),
                          .is_scalar = !is_pointer && !is_record,
                          .is_pointer = is_pointer,
                          .is_written = parameter.is_written != 0,
                          .shape = is_pointer ? std::nullopt : std::optional(Shape()),
                          .has_default = parameter.has_default != 0,
                          .scalar = parameter.default_value});
  }
  assign(assignments);
  for (Argument& argument : arguments_) {
    if (argument.has_default && argument.assignment.name.empty()) {
      continue;
    }
    if (argument.is_scalar) {
      blame(argument.subject(), [&] {
        argument.scalar =
            parse_scalar(argument.declaration(), argument.type, argument.assignment.value);
      });
    } else if (!argument.is_alias()) {
      open_array(context, argument);
    }
  }
  for (Argument& argument : arguments_) {
    if (argument.is_alias()) {
      blame(argument.subject(), [&] { resolve_alias(argument); });
    }
  }
  // Every process has all of a variable.
  for (const Argument& owner : arguments_) {
    const auto is_its_variable = [&](const Argument& other) {
      return other.is_variable && other.array == owner.array;
    };
    if (owner.owns_array() && owner.is_pointer &&
        std::ranges::none_of(arguments_, is_its_variable)) {
      blame(owner.subject(), [&] { owner.array->spread(crew); });
    }
  }
}

const Array* Arguments::plan_to_read(const std::string& name) const {
  const Argument* argument = find(name);
  if (argument == nullptr || argument->is_variable) {
    if (!find_variable(module_, name)) {
      refuse_name(name);
    }
    return nullptr;
  }
  if (!argument->array) {
    throw UsageError(quote(argument->declaration()) + " is not an array");
  }
  return argument->array.get();
}

Array Arguments::read(pp_context* context, const std::string& name) const {
  if (const Array* array = plan_to_read(name)) {
    return {array->type(), array->shape(), array->view(), array->part()};
  }
  Array array = read_variable(context, module_, name);
  // A pointer takes the shape of the array that it now points to, if the command line gave it.
  for (const Argument& given : arguments_) {
    if (const pp_view view = array.view();
        given.array && given.array->view().buffer == view.buffer) {
      const bool is_alike = given.array->view().size == view.size &&
                            given.type.stored_like(array.type()) && array.shape().size() == 1;
      const auto within = [&](uint64_t offset) {
        return std::clamp(offset, view.offset, view.offset + view.size) - view.offset;
      };
      const std::optional<Part>& part = given.array->part();
      return {array.type(), is_alike ? given.array->shape() : array.shape(), view,
              part ? std::optional(Part{within(part->begin), within(part->end)}) : part};
    }
  }
  return array;
}

std::vector<std::string> Arguments::results() const {
  std::vector<std::string> names;
  for (const Argument& argument : arguments_) {
    if (argument.is_written && !argument.is_variable) {
      names.push_back(argument.name);
    }
  }
  for (const pp_variable& variable : changeable_variables(function_)) {
    const Argument* namesake = find(variable.name);
    pp_value value = {};
    if ((namesake == nullptr || namesake->is_variable) &&
        pp_module_get_value(module_, variable.name, &value) == PP_OK) {
      names.emplace_back(variable.name);
    }
  }
  return names;
}

std::vector<pp_value> Arguments::load(pp_context* context, Progress& progress) {
  check_memory();
  for (Argument& argument : arguments_) {
    if (argument.owns_array()) {
      progress.set_stage("loading " + argument.name);
      blame(argument.subject(), [&] { argument.array->load(context); });
    }
  }
  set_variables();
  std::vector<pp_value> values;
  for (const Argument& argument : arguments_) {
    if (!argument.is_variable) {
      values.push_back(argument.value());
    }
  }
  return values;
}

std::vector<pp_shape> Arguments::shapes() const {
  std::vector<pp_shape> shapes;
  for (const Argument& argument : arguments_) {
    if (argument.is_variable) {
      continue;
    }
    pp_shape& shape = shapes.emplace_back();
    if (argument.array) {
      shape = {reinterpret_cast<const int64_t*>(argument.array->shape().data()),
               argument.array->shape().size()};
    }
  }
  return shapes;
}

std::vector<std::optional<Part>> Arguments::parts() const {
  std::vector<std::optional<Part>> parts;
  for (const Argument& argument : arguments_) {
    if (!argument.is_variable) {
      parts.push_back(argument.array ? argument.array->part() : std::nullopt);
    }
  }
  return parts;
}

void Arguments::set_variables() const {
  for (const Argument& argument : arguments_) {
    if (argument.is_variable) {
      const pp_value value = argument.value();
      blame(argument.subject(),
            [&] { check(pp_module_set_value(module_, argument.name.c_str(), &value)); });
    }
  }
}

void Arguments::restore() {
  for (const pp_variable& variable : changeable_variables(function_)) {
    check(pp_module_set_value(module_, variable.name, nullptr));
  }
  for (Argument& owner : arguments_) {
    const auto writes_it = [&](const Argument& argument) {
      return argument.array == owner.array && argument.is_written;
    };
    if (owner.owns_array() && std::ranges::any_of(arguments_, writes_it)) {
      blame(owner.subject(), [&] { owner.array->restore(); });
    }
  }
  set_variables();
}

const Arguments::Argument* Arguments::find(const std::string& name) const {
  const auto found = std::ranges::find(arguments_, name, &Argument::name);
  return found == arguments_.end() ? nullptr : &*found;
}

// A parameter hides a variable of its name, as in C.
Arguments::Argument* Arguments::find_or_add(const std::string& name) {
  if (const auto found = std::ranges::find(arguments_, name, &Argument::name);
      found != arguments_.end()) {
    return &*found;
  }
  const std::optional<pp_variable> variable = find_variable(module_, name);
  if (!variable) {
    return nullptr;
  }
  if (variable->is_const != 0 && variable->is_extern == 0) {
    throw UsageError(quote(name) + " is const, so it cannot be set");
  }
  arguments_.push_back({.name = name,
                        .public_type = variable->type,
                        .type = element_type(*variable),
                        .is_scalar = variable->kind == PP_VARIABLE_SCALAR,
                        .is_pointer = variable->kind == PP_VARIABLE_POINTER,
                        .is_written = variable->is_const == 0,
                        .is_variable = true,
                        .shape = declared_shape(*variable)});
  return &arguments_.back();
}

void Arguments::refuse_name(const std::string& name) const {
  std::string variables;
  for (const pp_variable& variable : changeable_variables(function_)) {
    variables +=
        (variables.empty() ? ", nor such a variable; it uses " : ", ") + quote(variable.name);
  }
  throw UsageError("there is no parameter " + quote(name) + " in " + signature() + variables);
}

std::string Arguments::signature() const {
  std::string parameters;
  for (const Argument& argument : arguments_) {
    if (!argument.is_variable) {
      parameters += parameters.empty() ? "" : ", ";
      parameters += argument.declaration();
    }
  }
  return function_name_ + "(" + parameters + ")";
}

void Arguments::assign(const std::vector<Assignment>& assignments) {
  for (const Assignment& assignment : assignments) {
    const std::string& name = assignment.name;
    if (Argument* argument = find_or_add(name)) {
      if (!argument->assignment.name.empty()) {
        throw UsageError((argument->is_variable ? "variable " : "parameter ") + quote(name) +
                         " is given twice");
      }
      argument->assignment = assignment;
      continue;
    }
    // A variable's name may have dots of its own.
    Argument* owner = nullptr;
    for (size_t dot = name.find('.'); dot != std::string::npos && owner == nullptr;
         dot = name.find('.', dot + 1)) {
      owner = find_or_add(name.substr(0, dot));
    }
    if (owner == nullptr || !owner->type.record) {
      refuse_name(name);
    }
    owner->members.push_back(assignment);
  }
  std::string missing;
  for (const Argument& argument : arguments_) {
    if (argument.assignment.name.empty() && argument.members.empty() && !argument.has_default) {
      missing += missing.empty() ? "" : ", ";
      missing += quote(argument.name);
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
    if (argument.owns_array()) {
      blame(argument.subject(), [&] {
        needed += static_cast<double>(argument.array->bytes_to_load()) * crew_.neighbours();
        if (needed > memory) {
          throw std::runtime_error("out of memory: the arrays up to this one take " +
                                   format_bytes(needed) + ", and the machine has " +
                                   format_bytes(memory));
        }
      });
    }
  }
}

ArraySource Arguments::open_source(pp_context* context, const Argument& argument) {
  const std::string& value = argument.assignment.value;
  if (value.empty()) {
    // Only members are given. The others keep their initial values, or are zero.
    if (!argument.is_variable || !argument.shape ||
        find_variable(module_, argument.name)->is_extern != 0) {
      return {argument.shape.value_or(Shape()), nullptr};
    }
    const Array initial = read_variable(context, module_, argument.name);
    std::vector<std::byte> bytes(initial.view().size);
    check(pp_buffer_read(initial.view(), bytes.data()));
    return listed(std::move(bytes), initial.shape());
  }
  if (is_number(value)) {
    throw UsageError(
        quote(argument.declaration()) +
        (argument.type.record
             ? " takes a .npy file, zeros:SHAPE, random:SHAPE, values:LIST or " + argument.name +
                   ".MEMBER=NUMBER"
             : " takes an array: a file, zeros:SHAPE, random:SHAPE or @other. For a pointer to "
               "this one number, write " +
                   argument.name + "=values:" + value));
  }
  if (std::optional<ArraySource> source =
          generate_array(argument.name, value, argument.type, argument.shape)) {
    return std::move(*source);
  }
  input_paths_.push_back(value);
  return open_file(value, argument.type, crew_);
}

void Arguments::open_array(pp_context* context, Argument& argument) {
  ArraySource source;
  blame(argument.subject(), [&] {
    source = open_source(context, argument);
    // A transposed array has the right size too.
    if (argument.shape && source.shape != *argument.shape &&
        (count_elements(source.shape) != count_elements(*argument.shape) ||
         (source.shape.size() > 1 && argument.shape->size() > 1))) {
      throw std::runtime_error(quote(argument.declaration()) + " cannot take an array of shape " +
                               format_shape(source.shape));
    }
  });
  for (const Assignment& member : argument.members) {
    blame(member.text(), [&] {
      source = with_member(std::move(source), argument.type,
                           member.name.substr(argument.name.size()), member.value);
    });
  }
  argument.array = std::make_shared<Array>(argument.type, std::move(source));
}

void Arguments::resolve_alias(Argument& argument) {
  if (!argument.members.empty()) {
    throw UsageError("it shares a buffer, so set the members under the other name");
  }
  const Argument* owner = &argument;
  for (size_t steps = 0; owner->is_alias(); ++steps) {
    if (steps == arguments_.size()) {
      throw UsageError("the @ references form a cycle; give one of the arrays a value");
    }
    const std::string name = owner->assignment.value.substr(1);
    owner = find(name);
    if (owner == nullptr && find_variable(module_, name)) {
      throw UsageError("give " + quote(name) + " a value too, such as " + name + "=zeros");
    }
    if (owner == nullptr) {
      refuse_name(name);
    }
  }
  if (!owner->array || !owner->type.stored_like(argument.type)) {
    throw UsageError(quote(argument.declaration()) + " cannot share a buffer with " +
                     quote(owner->declaration()) + ", whose type differs");
  }
  argument.array = owner->array;
}

}  // namespace pp::apps

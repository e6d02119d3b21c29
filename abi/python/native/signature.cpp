#include "signature.hpp"

#include <algorithm>

#include "scalar.hpp"

namespace pp::python {

Signature::Signature(std::string name, const pp_function* function)
    : name_(std::move(name)), result_(pp_function_result_type(function)) {
  for (size_t index = 0; index < pp_function_count_parameters(function); ++index) {
    const auto info = query<pp_parameter>(pp_function_get_parameter, function, index);
    // Keywords are interned too, so most are found by their address.
    PyObject* interned = to_text(info.name).release().ptr();
    PyUnicode_InternInPlace(&interned);
    parameters_.push_back({info, nb::steal<nb::str>(interned),
                           DeclaredType(info.type, info.record, info.is_plain_char != 0)});
  }
}

Matched Signature::match(const nb::args& positional, const nb::kwargs& named) const {
  if (positional.size() > parameters_.size()) {
    refuse("takes " + std::to_string(parameters_.size()) + " arguments, not " +
           std::to_string(positional.size()));
  }
  Matched matched{std::vector<nb::handle>(parameters_.size())};
  std::copy(positional.begin(), positional.end(), matched.arguments.begin());
  for (const auto item : named) {
    const nb::handle key = item.first;
    auto found = std::ranges::find_if(parameters_, [&](auto& each) { return each.name.is(key); });
    if (found == parameters_.end()) {
      found = std::ranges::find_if(parameters_, [&](auto& each) { return each.name.equal(key); });
    }
    if (found != parameters_.end()) {
      nb::handle& argument = matched.arguments[found - parameters_.begin()];
      if (argument.is_valid()) {
        refuse("is given '" + to_utf8(key) + "' twice");
      }
      argument = item.second;
    } else if (const std::string word = to_utf8(key); word == "device") {
      matched.device = item.second.is_none() ? nb::handle() : item.second;
    } else {
      refuse("has no parameter '" + word + "'" +
             (word == "fp" ? ", which is an option of load() and compile()" : ""));
    }
  }
  for (size_t index = 0; index < parameters_.size(); ++index) {
    if (!matched.arguments[index].is_valid() && parameters_[index].info.has_default == 0) {
      refuse("needs a value for '" + std::string(parameters_[index].info.name) + "'");
    }
  }
  return matched;
}

void Signature::refuse(const std::string& why) const {
  raise(PyExc_TypeError, name_ + "() " + why + "; it is " + text());
}

std::string Signature::text() const {
  std::string list;
  for (const Parameter& parameter : parameters_) {
    const pp_parameter& info = parameter.info;
    const bool is_const = info.is_array != 0 && !parameter.is_written();
    list += (list.empty() ? "" : ", ") + std::string(is_const ? "const " : "") +
            parameter.type.name() + (info.is_array != 0 ? "* " : " ") + info.name;
    if (info.has_default != 0) {
      list += std::string(" = ") + nb::str(from_scalar(info.default_value, info.type)).c_str();
    }
  }
  return DeclaredType(result_, nullptr).name() + " " + name_ + "(" + list + ")";
}

nb::list Signature::describe_parameters() const {
  nb::list described;
  for (const Parameter& parameter : parameters_) {
    const pp_parameter& info = parameter.info;
    nb::dict fields;
    fields["name"] = parameter.name;
    fields["dtype"] = parameter.type.describe();
    fields["is_array"] = info.is_array != 0;
    fields["is_written"] = parameter.is_written();
    fields["default"] = from_scalar(info.default_value, info.has_default != 0 ? info.type : 0);
    described.append(fields);
  }
  return described;
}

}  // namespace pp::python

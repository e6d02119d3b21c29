// A C function's parameters, and Python's way of passing them.
#pragma once

#include <string>
#include <vector>

#include "element.hpp"

namespace pp::python {

struct Parameter {
  pp_parameter info;
  nb::str name;
  DeclaredType type;

  bool is_written() const { return info.is_array != 0 && info.is_written != 0; }
};

// An object for each parameter, which is null where the default serves.
struct Matched {
  std::vector<nb::handle> arguments;
  nb::handle device;
};

class Signature {
 public:
  Signature(std::string name, const pp_function* function);

  const std::string& name() const { return name_; }
  pp_type result() const { return result_; }
  const std::vector<Parameter>& parameters() const { return parameters_; }

  // `device` is an option, unless it names a parameter.
  Matched match(const nb::args& positional, const nb::kwargs& named) const;

  std::string text() const;
  nb::list describe_parameters() const;  // as dictionaries of the fields of perfport.Parameter

 private:
  [[noreturn]] void refuse(const std::string& why) const;

  std::string name_;
  pp_type result_;
  std::vector<Parameter> parameters_;
};

}  // namespace pp::python

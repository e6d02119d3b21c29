// Failures as Python exceptions.
#pragma once

#include <string>

#include "interpreter.hpp"

namespace pp::python {

// What a refusal is about: a function's parameter, or with no function a variable.
struct Subject {
  const char* function;
  const char* name;

  std::string text() const;

  // `why` follows the name, as in "is read-only". The first raises perfport.CallError.
  [[noreturn]] void refuse(const std::string& why) const;
  [[noreturn]] void refuse(PyObject* exception, const std::string& why) const;
  // The same, caused by a failure in Python. One that is no Exception, such as Ctrl-C, passes.
  [[noreturn]] void refuse(nb::python_error& cause, const std::string& why) const;
};

[[noreturn]] void raise(PyObject* exception, const std::string& message);

std::string class_name(nb::handle object);

// Makes every pp::Error an exception of perfport._errors.
void translate_errors();

}  // namespace pp::python

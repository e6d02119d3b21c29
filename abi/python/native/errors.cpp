#include "errors.hpp"

namespace pp::python {
namespace {

const char* exception_name(pp_status status) {
  switch (status) {
  case PP_ERROR_INVALID_ARGUMENT:
    return "CallError";
  case PP_ERROR_SOURCE:
  case PP_ERROR_COMPILE:
    return "CompileError";
  case PP_ERROR_OUT_OF_MEMORY:
    return "OutOfMemoryError";
  case PP_ERROR_NOT_FOUND:
  case PP_ERROR_UNSUPPORTED:
  case PP_ERROR_NO_DEVICE:
  case PP_ERROR_DEVICE:
  case PP_ERROR_DATA_LOST:
    return "DeviceError";
  default:
    return "Error";
  }
}

}  // namespace

std::string Subject::text() const {
  return (function != nullptr ? std::string(function) + "(): '" : "the variable '") + name + "'";
}

void Subject::refuse(const std::string& why) const {
  throw Error(PP_ERROR_INVALID_ARGUMENT, text() + " " + why);
}

void Subject::refuse(PyObject* exception, const std::string& why) const {
  raise(exception, text() + " " + why);
}

void Subject::refuse(nb::python_error& cause, const std::string& why) const {
  if (!cause.matches(PyExc_Exception)) {
    throw std::move(cause);
  }
  PyObject* exception = cause.matches(PyExc_OverflowError) ? PyExc_OverflowError : PyExc_TypeError;
  const std::string message = text() + " " + why + ": " + to_utf8(cause.value());
  nb::raise_from(cause, exception, "%s", message.c_str());
}

void raise(PyObject* exception, const std::string& message) {
  PyErr_SetObject(exception, to_text(message).ptr());
  throw nb::python_error();
}

std::string class_name(nb::handle object) {
  return Py_TYPE(object.ptr())->tp_name;
}

void translate_errors() {
  nb::register_exception_translator([](const std::exception_ptr& thrown, void*) {
    try {
      std::rethrow_exception(thrown);
    } catch (const Error& error) {
      const nb::object exception = helper("perfport._errors", exception_name(error.status()));
      PyErr_SetObject(exception.ptr(), to_text(error.what()).ptr());
    }
  });
}

}  // namespace pp::python

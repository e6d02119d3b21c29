#include "interpreter.hpp"

#include <chrono>
#include <optional>
#include <thread>

namespace pp::python {
namespace {

std::optional<std::thread::id> exiting_thread;

}  // namespace

pp_context* context() {
  static pp_context* shared = nullptr;
  if (shared == nullptr) {
    helper("perfport._nvrtc", "offer_wheels")();
  }
  if (shared == nullptr) {  // The helper may have let another thread run.
    check(pp_context_create(nullptr, &shared));
    // After Python's objects, and before the exit handlers of drivers, unlike a static destructor.
    Py_AtExit([] { pp_context_release(std::exchange(shared, nullptr)); });
  }
  return shared;
}

nb::object helper(const char* module, const char* name) {
  return nb::module_::import_(module).attr(name);
}

nb::str to_text(std::string_view bytes) {
  PyObject* text =
      PyUnicode_DecodeUTF8(bytes.data(), static_cast<Py_ssize_t>(bytes.size()), "replace");
  if (text == nullptr) {
    throw nb::python_error();
  }
  return nb::steal<nb::str>(text);
}

std::string to_utf8(nb::handle object) {
  const nb::str text(object);
  Py_ssize_t size = 0;
  if (const char* bytes = PyUnicode_AsUTF8AndSize(text.ptr(), &size)) {
    return {bytes, static_cast<size_t>(size)};
  }
  PyErr_Clear();
  const nb::bytes escaped(text.attr("encode")("utf-8", "backslashreplace"));
  return {escaped.c_str(), escaped.size()};
}

void InFlight::stop_if_exiting() {
  if (exiting_thread && *exiting_thread != std::this_thread::get_id()) {
    PyErr_SetNone(PyExc_SystemExit);
    throw nb::python_error();
  }
}

void InFlight::await_all() {
  exiting_thread = std::this_thread::get_id();
  while (count_ > 0) {
    without_gil([] { std::this_thread::sleep_for(std::chrono::milliseconds(1)); });
  }
}

void check_interrupts() {
  if (PyErr_CheckSignals() != 0) {
    throw nb::python_error();
  }
  InFlight::stop_if_exiting();
}

}  // namespace pp::python

#include "scalar.hpp"

#include <perfport/call.h>

#include <cmath>

#include "element.hpp"

namespace pp::python {
namespace {

bool is_floating(pp_type type) {
  return type == PP_TYPE_F32 || type == PP_TYPE_F64;
}

bool is_signed(pp_type type) {
  return type == PP_TYPE_I8 || type == PP_TYPE_I16 || type == PP_TYPE_I32 || type == PP_TYPE_I64;
}

[[noreturn]] void refuse_type(const Subject& subject, nb::handle number, const char* wanted) {
  if (PyErr_Occurred() != nullptr && PyErr_ExceptionMatches(PyExc_Exception) == 0) {
    throw nb::python_error();
  }
  PyErr_Clear();
  subject.refuse(PyExc_TypeError, std::string("needs ") + wanted + ", not " + class_name(number));
}

[[noreturn]] void refuse_range(const Subject& subject, pp_type type) {
  PyErr_Clear();
  subject.refuse(PyExc_OverflowError, std::string("does not fit in ") + number_type(type).name);
}

// Some libraries convert an array of one element or a string, or drop an imaginary part, a unit of
// time or a mask.
bool is_one_real_number(nb::handle number) {
  if (PyLong_Check(number.ptr()) || PyFloat_Check(number.ptr())) {
    return true;
  }
  const nb::object kind = nb::getattr(nb::getattr(number, "dtype", nb::none()), "kind", nb::none());
  return nb::getattr(number, "ndim", nb::int_(0)).equal(nb::int_(0)) &&
         (kind.is_none() || to_utf8(kind).find_first_of("cmMOSTU") == std::string::npos) &&
         class_name(number).find("complex") == std::string::npos &&
         !nb::bool_(nb::getattr(number, "recordmask", nb::none()));
}

double to_floating(const Subject& subject, nb::handle number, pp_type type) {
  if (!is_one_real_number(number)) {
    refuse_type(subject, number, "a real number");
  }
  const double value = PyFloat_AsDouble(number.ptr());
  if (value == -1 && PyErr_Occurred() != nullptr) {
    if (PyErr_ExceptionMatches(PyExc_OverflowError) != 0) {
      refuse_range(subject, type);
    }
    refuse_type(subject, number, "a real number");
  }
  // A long double or a Decimal overflows in silence.
  const bool is_infinite = std::isinf(type == PP_TYPE_F32 ? static_cast<float>(value) : value);
  if (is_infinite && (std::isfinite(value) || !number.equal(nb::float_(value)))) {
    refuse_range(subject, type);
  }
  return value;
}

nb::object to_index(const Subject& subject, nb::handle number, pp_type type) {
  // NumPy's bool has no __index__.
  if (type == PP_TYPE_BOOL && !PyLong_Check(number.ptr()) &&
      class_name(number).starts_with("numpy.bool")) {
    return nb::bool_(number);
  }
  PyObject* index = is_one_real_number(number) ? PyNumber_Index(number.ptr()) : nullptr;
  if (index == nullptr) {
    refuse_type(subject, number, type == PP_TYPE_BOOL ? "a bool" : "an integer");
  }
  return nb::steal(index);
}

}  // namespace

pp_value to_scalar(const Subject& subject, nb::handle number, pp_type type) {
  if (is_floating(type)) {
    return pp_floating_value(type, to_floating(subject, number, type));
  }
  const nb::object index = to_index(subject, number, type);
  const int bits = type == PP_TYPE_BOOL ? 1 : number_type(type).dlpack.bits;
  if (is_signed(type)) {
    const int64_t value = PyLong_AsLongLong(index.ptr());
    const int64_t sign = value >> (bits - 1);
    if ((sign != 0 && sign != -1) || PyErr_Occurred() != nullptr) {
      refuse_range(subject, type);
    }
    return pp_signed_value(type, value);
  }
  const uint64_t value = PyLong_AsUnsignedLongLong(index.ptr());
  if (value >> (bits - 1) > 1 || PyErr_Occurred() != nullptr) {
    refuse_range(subject, type);
  }
  return pp_unsigned_value(type, value);
}

nb::object from_scalar(pp_scalar scalar, pp_type type) {
  if (type == PP_TYPE_VOID) {
    return nb::none();
  }
  if (type == PP_TYPE_BOOL) {
    return nb::bool_(scalar.u != 0);
  }
  if (is_floating(type)) {
    return nb::float_(scalar.f);
  }
  return is_signed(type) ? nb::int_(scalar.i) : nb::int_(scalar.u);
}

}  // namespace pp::python

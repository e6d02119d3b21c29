// The element types that arrays have, and those that C declares.
#pragma once

#include <span>
#include <string>

#include "dlpack.hpp"
#include "errors.hpp"

namespace pp::python {

using Shape = std::span<const int64_t>;

// One of C's numbers, as each protocol spells it.
struct NumberType {
  pp_type type;
  const char* name;    // NumPy's
  const char* format;  // the buffer protocol's
  dlpack::Type dlpack;

  size_t size() const { return dlpack.bits / 8; }
};

// Of a type from PP_TYPE_BOOL to PP_TYPE_F64.
const NumberType& number_type(pp_type type);

// An array's.
struct ElementType {
  pp_type type = PP_TYPE_VOID;  // if C has none like it
  size_t size = 0;
  nb::object dtype;  // NumPy's, of structs; or a name, for PP_TYPE_VOID

  static ElementType of(pp_type number);
  static ElementType of_dlpack(dlpack::Type type);
  static ElementType of_format(std::string_view format, size_t size);
  static ElementType of_dtype(nb::handle dtype);  // whatever NumPy or PyTorch calls one

  // For numpy.dtype: a name, or a structured dtype.
  nb::object describe() const;
};

// A parameter's or a variable's.
class DeclaredType {
 public:
  DeclaredType(pp_type type, const pp_record* record, bool is_plain_char = false);

  pp_type type() const { return type_; }
  size_t size() const { return size_; }
  const std::string& name() const { return name_; }

  // For numpy.dtype: a name, or the dictionary of a struct's layout.
  nb::object describe() const;

  // Refuses an array that C would read as something else.
  void require(const Subject& subject, const ElementType& given, Shape shape) const;

 private:
  void require_structs(const Subject& subject, const ElementType& given, Shape shape) const;

  pp_type type_;
  const pp_record* record_;
  bool is_plain_char_;
  size_t size_ = 1;
  std::string name_;
  pp_type only_number_ = PP_TYPE_VOID;  // of a struct that is nothing but a row of them
  mutable nb::object accepted_dtype_;
};

}  // namespace pp::python

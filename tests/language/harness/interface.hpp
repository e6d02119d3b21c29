// What a function shares with its caller, as gcc lays it out.
#pragma once

#include <perfport/compiler.h>

#include <cstddef>
#include <string>
#include <vector>

namespace pp::test {

// A scalar, or an array of scalars, inside an element.
struct Field {
  std::string path;  // Such as ".corner[1].x"; empty in an element that is a scalar.
  pp_type type = PP_TYPE_VOID;
  std::size_t offset = 0;
  std::size_t count = 1;
};

// Of one element.
struct Layout {
  static Layout of_scalar(pp_type type);

  pp_type type = PP_TYPE_VOID;
  std::size_t size = 0;
  std::vector<Field> fields;
};

// A parameter or a file-scope variable.
struct Declared {
  std::string name;
  Layout layout;
  bool is_pointer = false;  // As every array parameter is. Each call gives the count.
  bool is_array = false;    // A pointer too.
  std::size_t count = 1;    // Of elements, if not a pointer.

  bool is_scalar() const { return !is_array && layout.type != PP_TYPE_RECORD; }
};

struct Interface {
  std::vector<Declared> parameters;
  std::vector<Declared> globals;
};

}  // namespace pp::test

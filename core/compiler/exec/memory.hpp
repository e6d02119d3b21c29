// The arrays of one call.
#pragma once

#include <perfport/compiler.h>

#include <vector>

#include "exec/handles.hpp"
#include "ir/expr.hpp"

namespace pp::compiler {

struct Pointer {
  int object = -1;  // null
  int64_t index = 0;
};

class Memory {
 public:
  struct Object {
    Variable parameter;
    bool is_written = false;
    pp_view view = {};          // with no buffer while it is plain host memory
    std::byte* host = nullptr;  // where the host can use it directly, for now

    int64_t length() const { return static_cast<int64_t>(view.size) / size_of(parameter->type); }
  };

  Memory() = default;
  Memory(const Memory&) = delete;
  ~Memory();

  Pointer add(const Variable& parameter, const pp_value& value, bool is_written);
  const Object& object(int number) const { return objects_[number]; }

  // Lends the host arrays to the core, until give_back puts the results in them.
  void lend(pp_context* context);
  void give_back();

  // Between these, elements are reached directly, and nothing may be launched.
  void map();
  void unmap();

  // `name` and `position` are for the error, if the element does not exist.
  Scalar load(Pointer pointer, const Variable& name, const Position& position) const;
  void store(Pointer pointer, Scalar value, const Variable& name, const Position& position) const;

  // Orders and compares as C's pointers do.
  int64_t byte_address(Pointer pointer) const;

 private:
  pp_view locate(Pointer pointer, const Variable& name, const Position& position) const;

  std::vector<Object> objects_;
  std::vector<BufferHandle> loans_;
  std::vector<pp_view> mapped_;
};

}  // namespace pp::compiler

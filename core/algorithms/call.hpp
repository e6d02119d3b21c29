// A call's arguments, checked as they are added in the order of plugin_algorithms.h.
#pragma once

#include "exec/storage.hpp"
#include "task.hpp"

namespace pp::algorithms {

struct Call {
  // What an array's elements may be.
  enum class Kind : uint8_t { Numbers, Integers, Flags };

  explicit Call(pp_algorithm_kind algorithm) { task.problem.algorithm = algorithm; }

  void add(const pp_value& value, pp_access access, Kind kind = Kind::Numbers);
  // Of the type and the length of an earlier array.
  void add_like(size_t model, const pp_value& value, pp_access access);
  // Of one element, which the host is likely to want at once.
  void add_answer(const pp_value& value, Type type);
  void add_fault();
  // Only as much of its array as it reaches.
  void add_matrix(const pp_matrix& matrix, pp_access access);

  // These check the array that was added last.
  void require_type_of(size_t model) const;
  void require_length(uint64_t length, std::string_view model) const;
  void require_length_of(size_t model) const;
  void require_room_for(uint64_t most) const;

  // These come after the arrays.
  void set_scalar(size_t number, const pp_value& value);
  void set_operator(const pp_operator& op);
  void set_predicate(pp_function* predicate, const pp_value* parameter);
  void set_order(pp_order order);

  [[noreturn]] void refuse(const std::string& why) const;
  [[noreturn]] void refuse_indices() const;
  std::string name(size_t array) const { return std::string(task.signature().arrays[array]); }
  size_t count() const { return task.problem.array_count; }
  bool writes(size_t array) const { return accesses[array] != PP_ACCESS_READ; }

  Task task;
  std::array<Bytes, kMaxArrays> arrays;  // the fault's is null
  std::array<pp_access, kMaxArrays> accesses = {};
  int answer = -1;  // its number, if there is one
  pp_function* function = nullptr;
  bool checks_indices = true;
};

// Whether the two share a byte.
bool overlap(const Bytes& a, const Bytes& b);

}  // namespace pp::algorithms

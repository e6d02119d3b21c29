// How each language of the C family spells what differs between them.
#pragma once

#include <string_view>

#include "ir/type.hpp"

namespace pp::compiler {

struct Dialect {
  std::string_view name;
  bool has_groups;   // otherwise it is plain C, with one lane in a group
  bool has_origins;  // each binding comes with its origin
  bool has_vector_types;
  bool overloads_math;
  std::string_view wide_integer;
  std::string_view wide_suffix;
  std::string_view function;  // what precedes a helper's definition
  std::string_view entry;     // and an entry point's, up to its group size
  std::string_view entry_end;
  std::string_view global;  // address spaces, in pointer types
  std::string_view local;
  std::string_view shared;  // what precedes a shared array's definition
  std::string_view restrict;
  std::string_view group;
  std::string_view lane;
  // A zero that the device's compiler cannot see, to subtract from in place of negating. NVIDIA's
  // assembler drops a negation when it fuses integer minima or maxima for sm_90 and later.
  std::string_view hidden_zero;
  std::string_view barrier;
  std::string_view shuffle;          // up to the value
  std::string_view shuffle_from[2];  // likewise: from a lower lane, and from a higher one
  std::string_view to_bits[2];       // for f32 and f64
  std::string_view from_bits[2];
  std::string_view atomic_add[2];  // for u32 and u64
  std::string_view compare_and_swap[2];
  bool adds_floats_atomically;
  // With NVIDIA's assembly language come its hints for caches and registers, its asynchronous
  // copies, and its dynamic shared memory.
  bool has_ptx;
};

// Null if there is none of that name.
const Dialect* find_dialect(std::string_view name);

constexpr size_t width_index(Type type) {
  return size_of(type) == 8 ? 1 : 0;
}

}  // namespace pp::compiler

// One call of an algorithm, apart from where its arrays are.
#pragma once

#include <perfport/plugin_algorithms.h>

#include <array>
#include <string>

#include "ir/stmt.hpp"

namespace pp::algorithms {

using namespace compiler;

constexpr size_t kMaxArrays = PP_PROBLEM_ARRAYS;
constexpr size_t kMaxScalars = 2;

// The names that messages and the portable kernels use, in the order of plugin_algorithms.h.
struct Signature {
  std::string_view name;
  std::array<std::string_view, kMaxArrays> arrays;
  std::array<std::string_view, kMaxScalars> scalars;
};

// A user's operator or predicate, ready to be inlined.
struct Inlinable {
  Function function;
  pp_fp_mode fp = PP_FP_FUSED;
  bool has_floats = false;
  bool has_doubles = false;
  std::string text;  // the same for the same computation
};

struct Task {
  pp_problem problem = {.struct_size = sizeof(pp_problem)};
  const Inlinable* function = nullptr;
  std::array<int64_t, kMaxArrays> alignments = {};  // unlike the problem's, up to a cache line

  const Signature& signature() const;
  bool is(pp_algorithm_kind algorithm) const { return problem.algorithm == algorithm; }
  bool has(uint32_t flag) const { return (problem.flags & flag) != 0; }
  Type type(size_t array) const { return static_cast<Type>(problem.types[array]); }
  int64_t length(size_t array) const { return static_cast<int64_t>(problem.lengths[array]); }
  Scalar scalar(size_t number) const { return {.u = problem.scalars[number].u}; }

  // The number of the array, or -1.
  int find(std::string_view array) const;

  Type element_type() const;  // of what it computes with or moves, as opposed to keys and indices
  Type scalar_type() const { return is(PP_ALGORITHM_RANDOM) ? Type::U64 : element_type(); }

  bool is_zero(size_t number) const;  // of the scalar

  bool is_product() const { return problem.algorithm >= PP_ALGORITHM_GEMV; }
  bool reads_factors() const;  // of a product
  bool reads_output() const { return !is_zero(1); }

  // Of random numbers: whether their blocks' counters differ in the high word.
  bool carries_counter() const;

  // Whether it only moves or compares elements, which it can then take as bits.
  bool treats_as_bits() const;

  // Equal for tasks of one kernel that can use the same plans.
  uint64_t plan_key() const;

  // Such as "scan (sum, exclusive) of f32, f32".
  std::string title() const;
};

}  // namespace pp::algorithms

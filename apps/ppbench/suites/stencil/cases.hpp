// The stencils, and the grids and step counts at which they are measured.
#pragma once

#include <array>
#include <cstddef>
#include <cstdint>
#include <span>
#include <string>
#include <vector>

#include "suites/suite.hpp"

namespace pp::bench::stencil {

// It starts uniformly random between two values.
struct Field {
  std::uint64_t seed = 1;
  double low = -1;
  double high = 1;
  bool is_updated = true;
};

struct Stencil {
  std::string name;
  std::string function;  // Also the name of its two files in kernels/stencils.
  int rank = 3;
  int radius = 1;
  int points = 0;          // None for a system.
  int operations = 0;      // Floating ones, for each cell and step.
  int elements_moved = 2;  // The fewest that a single step can read and write for a cell.
  int tolerance = 0;       // In units of the type's epsilon.
  bool is_periodic = false;
  std::vector<Field> fields;
  // The field that each array of the C function starts as. The fields themselves come first.
  std::vector<std::size_t> c_arrays;

  std::string path(const char* ending) const { return "kernels/stencils/" + function + ending; }
};

// Outermost first. A grid of two dimensions has one plane.
using Extents = std::array<long, 3>;

inline long count_cells(const Extents& extents) {
  return extents[0] * extents[1] * extents[2];
}

enum class Kind { Fused, OneStep, Odd, Systems };

struct Case {
  std::string name;
  Kind kind;
  const Stencil& stencil;
  pp_type type;
  Extents extents;
  int steps;
  int calls;  // That a sample makes, back to back, before it waits.

  std::span<const long> shape() const { return std::span(extents).last(stencil.rank); }
  std::size_t element_size() const { return type == PP_TYPE_F32 ? 4 : 8; }
  std::size_t field_size() const { return count_cells(extents) * element_size(); }
  const char* real_definition() const { return type == PP_TYPE_F32 ? "REAL=float" : "REAL=double"; }
  // Only stencils of one field take an odd number of steps.
  bool ends_in_second_array() const { return steps % 2 != 0; }
};

// One way of giving a stencil to perfport.
struct Form {
  const char* name;
  bool is_c;
  pp_fp_mode fp;
  bool is_judged;
};

// As many as there are one-step cases.
constexpr std::size_t kWeightedCases = 10;

inline bool is_cuda(const Device& device) {
  return device.dialect == PP_DIALECT_CUDA;
}

bool has_targets(Kind kind, const Device& device);

// Where a kind has no target, it runs only if the command line names both it and the device.
bool runs_on(const Run& run, Kind kind, const Device& device);

// Those that the filters pick, at the sizes that suit the hardware of `device`.
std::vector<Case> wanted_cases(const Run& run, const Device& device);

std::vector<Form> wanted_forms(const Run& run);

}  // namespace pp::bench::stencil

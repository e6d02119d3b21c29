// A nest that gives each cell of a box a function of the cells near it.
#pragma once

#include <optional>

#include "analysis/facts.hpp"
#include "stencil/terms.hpp"

namespace pp::compiler::stencil {

// The cells from `low` to below `high`.
struct Box {
  Extents low{};
  Extents high{};

  bool is_empty() const;
  bool operator==(const Box&) const = default;
};
Box hull(const Box& a, const Box& b);
Box overlap(const Box& a, const Box& b);
Box moved(const Box& box, const Extents& by);

// How an array's elements lie over a sweep's cells.
struct Place {
  Variable pointer;
  int binding = 0;
  int64_t origin = 0;  // in bytes from the binding's start: the element of cell 0
  int64_t index = 0;   // of that element, from the pointer
  Extents strides{};   // in elements; 0 where the array does not vary
  int64_t low = 0;     // the bytes of the binding that the pointer may reach
  int64_t high = 0;
  int64_t alignment = 1;    // of the binding
  bool is_table = false;    // of weights, whose indices are `touched` along x
  bool is_centred = false;  // otherwise cell 0 is merely that of its first access
  Box touched;
};

// The offset by which a cell is so many elements from another, if that is near.
std::optional<Offset> find_offset(int64_t elements, const Extents& strides);
int64_t elements_between(const Extents& offset, const Extents& strides);

struct Store {
  int array = 0;
  int value = 0;
  Box box;
};

// The subjects of its taps and weights are `arrays`, and those of its inputs are the nest's.
struct Sweep {
  Position position;
  int rank = 0;
  Extents counts{1, 1, 1};
  Extents periods{};  // after which its taps wrap around; 0 where none does
  std::vector<Place> arrays;
  Terms terms;
  std::vector<Store> stores;
};

// A quick look: the elements that the nest stores, if it also reads an array at several places that
// move along with them. Otherwise 0.
double count_stencil_cells(const Nest& nest, const Facts& facts);

// Whether it reads an array at a constant offset from what it stores, as staggered sweeps do.
bool reads_shifted(const Nest& nest, const Facts& facts);

// Throws Obstacle.
Sweep recognise(const Nest& nest, const Arguments& arguments, const Facts& facts);

}  // namespace pp::compiler::stencil

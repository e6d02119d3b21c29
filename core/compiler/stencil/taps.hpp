// Turns a nest's accesses into places and taps.
#pragma once

#include "stencil/index.hpp"
#include "stencil/sweep.hpp"

namespace pp::compiler::stencil {

class Taps {
 public:
  // `centre` is the index of the nest's first store, where other arrays are taken to have cell 0.
  Taps(const Nest& nest, const Arguments& arguments, const Index& centre, Sweep& sweep)
      : nest_(nest), arguments_(arguments), centre_(centre), sweep_(sweep), axes_(sweep.counts) {}

  // For an access that runs in the `active` cells at most. The first gives a term, and the second
  // an array.
  int load(const Variable& pointer, const Index& index, const Box& active);
  int store(const Variable& pointer, const Index& index, const Box& active);

 private:
  // A cell near an edge whose neighbour is not the usual one.
  struct Exception {
    int edge = 0;  // as in an Edge term that takes in this cell last
    int offset = 0;
  };
  using Exceptions = std::array<std::vector<Exception>, 3>;

  Place make_place(const Variable& pointer, int64_t index, const Extents& strides) const;
  std::pair<int, Offset> locate(const Variable& pointer, const Index& index);
  int weight(const Variable& pointer, int64_t index);
  std::vector<Exception> follow_axis(int array, const Index& index, int dimension, int offset,
                                     Box& cells);
  int choose_tap(int array, Offset offset, const Exceptions& exceptions, int dimension);

  const Nest& nest_;
  const Arguments& arguments_;
  Index centre_;
  Sweep& sweep_;
  Axes axes_;
};

}  // namespace pp::compiler::stencil

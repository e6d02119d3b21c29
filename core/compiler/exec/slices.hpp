// A parallel nest over only some trips of its outer loop, and the bytes that those touch.
#pragma once

#include <perfport/split.h>

#include "analysis/facts.hpp"
#include "exec/range.hpp"

namespace pp::compiler::split {

// It has two more inputs, at the end: its first trip, and how many it makes.
Nest make_slice(const Nest& nest);

// How a binding's accesses move along with the outer loop.
struct Drift {
  int binding = 0;
  int64_t stride = 0;  // in bytes; never 0
  int64_t centre = 0;  // of what trip 0 touches
  bool is_written = false;
  int array = 0;
  int64_t width = 0;  // of what a trip touches
};

// A slice, with one launch's arguments.
class Slices {
 public:
  // `inputs` are those of the whole nest, which makes `trips`.
  Slices(const Nest& slice, std::vector<Scalar> inputs, const std::vector<ArrayArgument>& arrays,
         int64_t trips);

  std::vector<Scalar> inputs_for(const Range& trips) const;

  // Those that are written come first, and then those that move furthest.
  const std::vector<Drift>& drifts() const { return drifts_; }

  // How many trips away lie the elements that a trip shares with others.
  int64_t reach() const { return reach_; }

  // Whether no index of these trips leaves its drift, as one that wraps around does.
  bool is_straight(const Range& trips) const { return is_straight(analyse(trips), trips); }

  // Of the bindings, without the results'. Those of one binding and kind are apart.
  std::vector<pp_piece_touch> find_touches(const Range& trips) const;

 private:
  Facts analyse(const Range& trips) const;
  bool is_straight(const Facts& facts, const Range& trips) const;
  void add_touches(const Facts& facts, std::vector<pp_piece_touch>& touches) const;
  void probe();

  const Nest& nest_;
  std::vector<Scalar> inputs_;
  const std::vector<ArrayArgument>& arrays_;
  int64_t trips_;
  std::vector<Drift> drifts_;
  int64_t reach_ = 0;
};

inline Range bytes_of(const pp_touch& touch) {
  return bytes_of(pp_view{nullptr, touch.offset, touch.size});
}

}  // namespace pp::compiler::split

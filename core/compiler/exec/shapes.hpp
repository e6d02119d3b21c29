// A nest's recent shapes.
#pragma once

#include <deque>

#include "analysis/doubts.hpp"
#include "exec/binaries.hpp"
#include "restructure/arrangement.hpp"

namespace pp::compiler {

namespace stencil {
class Single;
}

// The arguments that analysis depends on, and all that follows from them.
struct Shape {
  uint64_t id = 0;  // unique in the process, but the same for all the values of a span
  std::vector<int64_t> key;
  Arguments arguments;
  Doubts doubts;
  Facts facts;
  std::optional<Arranged> arranged;
  bool reads_neighbours = false;
  std::shared_ptr<const stencil::Single> stencil;  // if it is one, and large enough to gain
  std::vector<pp_touch> touches;                   // for each binding
  std::vector<int> moving_bindings;                // whose touches differ within the span
  bool has_checks = false;
  std::vector<const Binaries::Served*> unmatched;  // whose binary has nothing for this shape
};

// For one thread at a time. `inputs` are the values of the nest's.
class Shapes {
 public:
  // A slice is never taken for a stencil, whose code touches more than its nest does.
  Shapes(const Nest& nest, bool is_slice);

  // Null if it is not among them.
  std::shared_ptr<const Shape> find(const std::vector<Scalar>& inputs,
                                    const std::vector<ArrayArgument>& arrays, const Doubts& doubts,
                                    bool may_span) const;

  // Gives all but its touches, which depend on whether the code that serves it checks indices.
  Shape analyse(const std::vector<Scalar>& inputs, const std::vector<ArrayArgument>& arrays,
                const Doubts& doubts, bool may_span);
  std::shared_ptr<const Shape> add(Shape shape);

 private:
  bool matches(const Shape& shape, const std::vector<Scalar>& inputs) const;
  void try_span(Shape& shape);

  const Nest& nest_;
  bool is_slice_;
  std::vector<Arrangement> arrangements_;
  std::vector<size_t> shape_inputs_;                 // their numbers
  std::deque<std::shared_ptr<const Shape>> shapes_;  // newest first
  int spans_refused_ = 0;
};

}  // namespace pp::compiler

// The loops of kernels/elements.c and kernels/products.c, as nests.
#pragma once

#include "restructure/arrangement.hpp"
#include "sources.hpp"

namespace pp::algorithms {

// What analysis makes of one task.
struct LoopShape {
  Arguments arguments;
  Facts facts;
  std::optional<Arranged> arranged;
  std::vector<uint64_t> numbers;  // the values of the inputs that are not the task's scalars
};

// Serves the tasks that have the same macros.
class LoopKernel {
 public:
  LoopKernel(const Task& task, const Macros& macros);
  LoopKernel(const LoopKernel&) = delete;

  const Nest& nest() const { return nest_; }
  LoopShape analyse(const Task& task) const;

  // The task's array for each of the nest's bindings but the last.
  const std::vector<uint32_t>& arrays() const { return arrays_; }

  // Puts the task's scalars first in the block, and the nest's other inputs among the constants.
  void arrange_scalars(std::vector<Variable>& inputs, std::vector<Variable>& constants) const;

 private:
  Program program_;
  Nest nest_;
  std::vector<Arrangement> arrangements_;
  std::vector<uint32_t> arrays_;
  std::vector<Expr> sources_;  // of the nest's inputs, in terms of the function's parameters
  std::vector<int> slots_;     // likewise: which of the task's scalars it is, or -1
};

}  // namespace pp::algorithms

// Plain CUDA for the time loops of kernels/sequences.c: a launch for each loop, on one stream.
#pragma once

#include <span>
#include <vector>

#include "baselines/cuda.hpp"

namespace pp::bench {

class CudaSequences {
 public:
  // Holds `arrays` grids of n x n cells. `n` is even.
  CudaSequences(int ordinal, int n, std::size_t arrays);

  void write(std::size_t array, std::span<const double> values);
  void read(std::size_t array, std::span<double> values);

  // The seconds that each takes to finish. `heat` waits once, and `solve` for each dot product.
  double time_heat(int steps, bool is_driven);
  double time_solve(int steps);

 private:
  void launch(void* function, void** arguments) const;
  double dot(void* a, void* b);

  CudaCard card_;
  int n_;
  std::vector<void*> arrays_;
  void* module_;
  void* dot_;
  void* partials_;
  void* finished_;
  double* result_;
};

}  // namespace pp::bench

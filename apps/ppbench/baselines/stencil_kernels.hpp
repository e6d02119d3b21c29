// The configurations of the kernels in stencils/ that are worth timing, and how each is launched.
#pragma once

#include <cstddef>
#include <string>
#include <vector>

#include "baselines/cuda.hpp"

namespace pp::bench {

// A square for 5 points, and otherwise a cube. The edge is a power of two, from 128 up.
struct StencilGrid {
  int points;
  int edge;
  int element_size;
};

struct StencilKernel {
  struct Launch {
    LaunchShape shape;
    int last_argument = 0;
    std::string name;
  };

  std::string path;
  std::vector<std::string> problem;  // Definitions that all of a grid's kernels share.
  std::vector<std::string> choices;  // Its own.
  int steps = 1;
  std::vector<Launch> launches;

  std::string name() const;
  std::string compile(const std::string& architecture) const;
};

// Each list starts with the likeliest.
std::vector<StencilKernel> one_step_kernels(const StencilGrid& grid);
std::vector<StencilKernel> fused_kernels(const StencilGrid& grid);

constexpr int kCopyUnit = 16;

// The size is a multiple of kCopyUnit.
StencilKernel copy_kernel(std::size_t size);

}  // namespace pp::bench

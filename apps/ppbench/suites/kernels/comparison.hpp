// One program on one device, against its baselines.
#pragma once

#include <future>
#include <optional>
#include <vector>

#include "suites/kernels/sides.hpp"
#include "suites/suite.hpp"

namespace pp::bench {

// What a program's baselines need. A library that failed to build throws when it is asked for.
struct Builds {
  std::shared_future<Library> gcc;
  std::shared_future<Library> gcc_reordered;
  std::shared_future<Library> cuda;
  const OpenBlas* blas = nullptr;
};

inline double tune_seconds_of(const Run& run) {
  return run.settings.tune_seconds.value_or(1.5);
}

// The row is judged against the fastest of its baselines, unless one has failed.
void add_baseline(Row& row, const SideFigure& side);

// The modes that it is measured in: the default, and then `reorder` if that is how it is judged.
std::vector<pp_fp_mode> modes_of(const Program& program);

// A row for each mode.
std::vector<Row> compare_program(const Run& run, const Device& device, const Program& program,
                                 const Builds& builds);

}  // namespace pp::bench

// The ways of running a program: by perfport, by gcc, by its CUDA port and by OpenBLAS.
#pragma once

#include <functional>
#include <string>

#include "baselines/openblas.hpp"
#include "harness/system.hpp"
#include "harness/tuning.hpp"
#include "suites/kernels/programs.hpp"
#include "suites/kernels/workspace.hpp"

namespace pp::bench {

// Each refers to the problem and the workspace that it was made from.
struct Runner {
  std::string name;
  // Calls the program on what the last call left, and gives the seconds until it has finished.
  std::function<double()> time;
  // Calls it on the problem's own data.
  std::function<Results()> solve;
};

class OurProgram {
 public:
  OurProgram(const Device& device, const Program& program, const Workspace& workspace,
             pp_fp_mode fp);

  double time(const pp_call_desc& call = {}) const;
  Results solve() const;
  // Calls it until every variant has been tried, and says whether the seconds were enough.
  bool tune(double seconds) const;
  // Each loop's time, schedule and notes.
  std::string explain() const;

 private:
  pp_context* context_;
  const Workspace& workspace_;
  Function function_;
  std::vector<pp_value> arguments_;
};

// With `is_bound`, each of OpenMP's threads keeps to a core of its own.
Runner gcc_runner(const Library& library, const Program& program, const Problem& problem,
                  const Workspace& workspace, bool is_bound);
Runner openblas_runner(const OpenBlas& blas, const Problem& problem, const Workspace& workspace);
// It has its own copy of the arrays on the card.
Runner cuda_runner(const Library& port, int ordinal, const Program& program,
                   const Problem& problem);

}  // namespace pp::bench

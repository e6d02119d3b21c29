// The algorithms that oneTBB's loops, scans and sort can run.
#include <oneapi/tbb/task_arena.h>

#include "tbb/floating_point.hpp"
#include "tbb/onetbb/algorithms.hpp"

namespace pp::vendor {
namespace {

by_tbb::Algorithm algorithm_of(const pp_problem& problem) {
  for (const auto find : {by_tbb::find_sum, by_tbb::find_indexing, by_tbb::find_ordering,
                          by_tbb::find_random, by_tbb::find_sparse}) {
    if (const by_tbb::Algorithm algorithm = find(problem)) {
      return algorithm;
    }
  }
  decline_algorithm();
}

// Its workers take the floating-point mode in which it starts. It is never destroyed, since a
// host's static objects may call after ours have gone.
tbb::task_arena& arena() {
  static auto* const instance = new tbb::task_arena();
  return *instance;
}

class OneTbb final : public Library {
 public:
  std::uint64_t plan(const pp_problem& problem) override {
    algorithm_of(problem);
    return 0;
  }

  void run(const Call& call) override {
    const DefaultFloatingPoint mode;
    arena().execute([&] { algorithm_of(call.problem)(call); });
  }

  // The portable sort is a radix sort, and the portable sums have this processor's vectors.
  bool is_default(const pp_problem& problem) override {
    if (problem.algorithm == PP_ALGORITHM_SPMV) {
      return by_tbb::has_short_rows(problem);
    }
    return problem.algorithm != PP_ALGORITHM_SORT && problem.algorithm != PP_ALGORITHM_REDUCE;
  }
};

}  // namespace

std::unique_ptr<Library> open_library(const pp_device_info&, void*) {
  return std::make_unique<OneTbb>();
}

}  // namespace pp::vendor

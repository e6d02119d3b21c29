// Functions of many loops on `cuda`, against the same loops launched one by one in plain CUDA.

#include "baselines/cuda_sequences.hpp"
#include "baselines/cuda_stream.hpp"
#include "baselines/gcc.hpp"
#include "suites/placement/lab.hpp"
#include "suites/placement/placement.hpp"

namespace pp::bench {
namespace {

constexpr const char* kFile = "kernels/sequences.c";

constexpr int kHeatSide = 128;
constexpr int kHeatSteps = 1000;
constexpr int kSolveSide = 256;
constexpr int kSolveSteps = 100;
// One step more or less changes the results by far more.
constexpr double kGridTolerance = 1e-9;
constexpr long kChainBytes = 256L << 20;

const Target kTimeLoopTarget{.greatest_ratio = 1 / 2.0};
const Target kChainTarget{.greatest_ratio = 1 / 1.5};

using Grid = std::vector<double>;

// With edges of zero.
Grid random_grid(int n) {
  Grid grid(static_cast<std::size_t>(n) * n);
  fill_random(std::span(grid), 1);
  for (std::size_t i = 0, side = n; i < side; ++i) {
    grid[i] = grid[(side - 1) * side + i] = grid[i * side] = grid[i * side + side - 1] = 0;
  }
  return grid;
}

// A function of (n, steps, grids...) that leaves its result in the first grid.
struct GridJob {
  const char* function;
  int n;
  int steps;
  std::vector<Grid> start;
  std::function<double(CudaSequences&)> time_by_hand;

  Grid solve_with_gcc() const {
    std::vector<Grid> grids = start;
    const Library::Symbol symbol = build_with_gcc(embedded_source(kFile))[function];
    if (grids.size() == 2) {
      void (*const call)(int, int, double*, double*) = symbol;
      call(n, steps, grids[0].data(), grids[1].data());
    } else {
      void (*const call)(int, int, double*, double*, double*, double*) = symbol;
      call(n, steps, grids[0].data(), grids[1].data(), grids[2].data(), grids[3].data());
    }
    return grids.front();
  }
};

void compare_grids(const Run& run, const Lab& lab, const Device& card, const Row& row,
                   const GridJob& job) {
  const Grid expected = job.solve_with_gcc();
  Grid found(expected.size());
  const auto check_found = [&] {
    for (long i = 0; i < std::ssize(found); ++i) {
      check_near(found[i], expected[i], kGridTolerance, i);
    }
  };

  const apps::Context context = lab.open(lab.new_cache(), {.tuning = PP_TUNING_ON});
  const Function function({.context = context.get(), .id = card.id}, embedded_source(kFile),
                          job.function);
  std::vector<Array<double>> grids;
  std::vector<pp_value> arguments = {to_value(job.n), to_value(job.steps)};
  for (const Grid& grid : job.start) {
    arguments.push_back(to_value(grids.emplace_back(context.get(), std::ssize(grid)).out()));
  }
  const auto time_ours = [&] {
    for (std::size_t i = 0; i < grids.size(); ++i) {
      check(pp_buffer_write(grids[i].out().bytes, job.start[i].data()));
    }
    check(pp_context_finish(context.get()));
    return seconds_of([&] {
      function.call_with(arguments);
      check(pp_context_finish(context.get()));
    });
  };
  const auto verify_ours = [&] {
    check(pp_buffer_read(grids.front().in().bytes, found.data()));
    check_found();
  };
  tune_ahead(context.get(), time_ours);

  CudaSequences cuda(*card.cuda_ordinal, job.n, job.start.size());
  const auto time_cuda = [&] {
    for (std::size_t i = 0; i < job.start.size(); ++i) {
      cuda.write(i, job.start[i]);
    }
    return job.time_by_hand(cuda);
  };
  const auto verify_cuda = [&] {
    cuda.read(0, found);
    check_found();
  };
  compare_times(run, row, {time_ours, verify_ours}, {time_cuda, verify_cuda});
}

void compare_chain(const Run& run, const Lab& lab, const Device& card, const std::string& name) {
  constexpr double kScale = 0.4;
  const long n = (kChainBytes >> run.settings.shrink) / static_cast<long>(sizeof(double));
  const auto memory = std::make_unique_for_overwrite<double[]>(3 * n);
  const std::span a(memory.get(), n);
  const std::span b(&memory[n], n);
  const std::span found(&memory[2 * n], n);
  fill_random(a, 1);
  fill_random(b, 2);
  const auto scaled_at = [&](long i) { return kScale * a[i]; };
  const auto added_at = [&](long i) { return scaled_at(i) + b[i]; };
  const auto c_at = [&](long i) { return a[i] + kScale * added_at(i); };
  const auto sum = static_cast<double>(parallel_sum(n, [&](long begin, long end) {
    long double part = 0;
    for (long i = begin; i < end; ++i) {
      part += c_at(i) * a[i];
    }
    return part;
  }));
  // The terms do not cancel, so the error grows with the sum.
  const auto check_result = [&](double result) { check_near(result, sum, 1e-12 * std::abs(sum)); };

  const apps::Context context = lab.open(lab.new_cache(), {.tuning = PP_TUNING_ON});
  const Function chain({.context = context.get(), .id = card.id}, embedded_source(kFile), "chain");
  std::vector<Array<double>> arrays;
  for (int i = 0; i < 5; ++i) {
    arrays.emplace_back(context.get(), n);
  }
  check(pp_buffer_write(arrays[0].out().bytes, a.data()));
  check(pp_buffer_write(arrays[1].out().bytes, b.data()));
  const auto time_ours = [&] {
    double result = 0;
    const double seconds = chain.time(result, n, kScale, arrays[0].in(), arrays[1].in(),
                                      arrays[2].out(), arrays[3].out(), arrays[4].out());
    check_result(result);
    return seconds;
  };
  const auto verify_ours = [&] {
    fill_poison(found);
    for (int i = 2; i < 5; ++i) {
      check(pp_buffer_write(arrays[i].out().bytes, found.data()));
    }
    time_ours();
    const auto check_array = [&](int i, const auto& expected) {
      check(pp_buffer_read(arrays[i].in().bytes, found.data()));
      check_elements<double>(found, expected);
    };
    check_array(2, scaled_at);
    check_array(3, added_at);
    check_array(4, c_at);
  };
  tune_ahead(context.get(), time_ours);

  CudaStream<double> cuda(*card.cuda_ordinal, a, b, kScale);
  const auto time_cuda = [&] {
    double result = 0;
    const double seconds = cuda.time_chain(result);
    check_result(result);
    return seconds;
  };
  const auto verify_cuda = [&] {
    cuda.read_output(found);
    check_elements<double>(found, c_at);
  };
  compare_times(run,
                {.name = name,
                 .device = card.id,
                 .baseline_name = "four tuned CUDA kernels",
                 .target = kChainTarget},
                {time_ours, verify_ours}, {time_cuda, verify_cuda});
}

}  // namespace

void measure_sequences(const Run& run, const Lab& lab, const Device* card) {
  for (const bool is_driven : {false, true}) {
    const char* title = is_driven ? "time loop, changing scalar" : "time loop of short kernels";
    on_card(run, card, title, [&](const std::string& name) {
      const Grid plate = random_grid(kHeatSide);
      compare_grids(run, lab, *card,
                    {.name = name,
                     .device = card->id,
                     .baseline_name = "plain CUDA launches",
                     .target = kTimeLoopTarget},
                    {is_driven ? "driven_heat" : "heat",
                     kHeatSide,
                     kHeatSteps,
                     {plate, plate},
                     [&](CudaSequences& cuda) { return cuda.time_heat(kHeatSteps, is_driven); }});
    });
  }
  on_card(run, card, "conjugate gradients", [&](const std::string& name) {
    const Grid right = random_grid(kSolveSide);
    const Grid zeros(right.size());
    compare_grids(
        run, lab, *card,
        {.name = name, .device = card->id, .baseline_name = "plain CUDA, a wait for each dot"},
        {"solve", kSolveSide, kSolveSteps, {zeros, right, right, zeros}, [](CudaSequences& cuda) {
           return cuda.time_solve(kSolveSteps);
         }});
  });
  on_card(run, card, "chain of loops and a reduction",
          [&](const std::string& name) { compare_chain(run, lab, *card, name); });
}

}  // namespace pp::bench

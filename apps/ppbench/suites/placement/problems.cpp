#include "suites/placement/problems.hpp"

#include <array>
#include <cmath>
#include <mutex>

#include "baselines/gcc.hpp"
#include "harness/data.hpp"
#include "harness/function.hpp"

namespace pp::bench {
namespace {

constexpr const char* kMatrixFile = "kernels/placement.c";
constexpr const char* kPhasesFile = "kernels/phases.c";

constexpr long kCheckedElements = 2048;
// For a step's terms, which are at most about 10.
constexpr double kF32Tolerance = 1e-5;
constexpr double kF64Tolerance = 1e-13;

// Rows have 1 to 15 entries, in a band below the diagonal.
constexpr long kMeanRowLength = 8;
constexpr long kBandWidth = 4096;
constexpr int kBins = 256;

template <typename T, typename Element>
std::unique_ptr<T[]> generate(long count, std::uint64_t seed, Element element) {
  auto values = std::make_unique_for_overwrite<T[]>(count);
  parallel_for(count, [&](long begin, long end) {
    for (long i = begin; i < end; ++i) {
      values[i] = static_cast<T>(element(i, random_bits(seed, i)));
    }
  });
  return values;
}

template <typename T>
std::unique_ptr<T[]> generate_reals(long count, std::uint64_t seed) {
  auto values = std::make_unique_for_overwrite<T[]>(count);
  fill_random(std::span(values.get(), count), seed);
  return values;
}

template <typename T>
pp_value array(long count, const std::unique_ptr<T[]>& values = {}) {
  return {PP_VALUE_HOST, kElementType<T>, {.host = {values.get(), count * sizeof(T)}}};
}

// Every element of a short array. Of a long one, the last, and one at random from each stretch.
Answer sampled(long count, double tolerance, const std::function<double(long)>& element) {
  Answer answer{tolerance};
  const long stretch = std::max(1L, count / kCheckedElements);
  for (long begin = 0; begin < count; begin += stretch) {
    const long i = std::min(begin + static_cast<long>(random_bits(0, begin) % stretch), count - 1);
    answer.elements.emplace_back(i, element(i));
  }
  answer.elements.emplace_back(count - 1, element(count - 1));
  return answer;
}

// A function of (n, steps, more..., out) that adds term(i) to each element of `out` at each step.
PlacementProblem adding(long n, int steps, std::vector<pp_value> more, pp_value out,
                        double tolerance, const std::function<double(long)>& term) {
  more.insert(more.begin(), {to_value(n), to_value(steps)});
  const long count = static_cast<long>(out.as.host.size) / (out.type == PP_TYPE_F64 ? 8 : 4);
  return {steps, more, {out}, [=] {
            return sampled(count, steps * tolerance, [&](long i) { return steps * term(i); });
          }};
}

long side_of(long elements) {
  return static_cast<long>(std::sqrt(elements));
}

PlacementProblem triad(const Inputs& in, long n, int steps) {
  return {steps,
          {to_value(n), to_value(steps), array(n, in.x32), array(n, in.y32)},
          {array<float>(n)},
          [=, &in] {
            const double weight = 1.0 / steps;
            Answer answer =
                sampled(n, kF32Tolerance, [&](long i) { return in.x32[i] + weight * in.y32[i]; });
            answer.is_added = false;
            return answer;
          }};
}

PlacementProblem axpy(const Inputs& in, long n, int steps) {
  constexpr double kScale = 0.4;
  return adding(n, steps, {to_value(kScale), array(n, in.x64)}, array<double>(n), kF64Tolerance,
                [&in](long i) { return kScale * in.x64[i]; });
}

PlacementProblem laplace(const Inputs& in, long elements, int steps) {
  const long n = side_of(elements);
  return adding(
      n, steps, {array(n * n, in.x32)}, array<float>(n * n), kF32Tolerance, [&in, n](long at) {
        const float* u = in.x32.get();
        const bool is_edge = at < n || at >= n * (n - 1) || at % n == 0 || at % n == n - 1;
        return is_edge ? 0 : -4.0 * u[at] + u[at - n] + u[at + n] + u[at - 1] + u[at + 1];
      });
}

PlacementProblem dot(const Inputs& in, long n, int steps) {
  return {steps, {to_value(n), to_value(steps), array(n, in.x64), array(n, in.y64)}, {}, [=, &in] {
            const auto sum = static_cast<double>(parallel_sum(n, [&](long begin, long end) {
              return precise_dot(&in.x64[begin], &in.y64[begin], end - begin);
            }));
            return Answer{kF64Tolerance * steps * static_cast<double>(n), steps * sum};
          }};
}

PlacementProblem max_norm(const Inputs& in, long n, int steps) {
  return {steps, {to_value(n), to_value(steps), array(n, in.x32), array(n, in.y32)}, {}, [=, &in] {
            std::mutex mutex;
            double most = 0;
            parallel_for(n, [&](long begin, long end) {
              float part = 0;
              for (long i = begin; i < end; ++i) {
                part = std::max(part, std::abs(in.x32[i] - in.y32[i]));
              }
              const std::lock_guard lock(mutex);
              most = std::max<double>(most, part);
            });
            return Answer{0, steps * most};
          }};
}

PlacementProblem matvec(const Inputs& in, long elements, int steps) {
  const long n = side_of(elements);
  return adding(n, steps, {array(n * n, in.x32), array(n, in.y32)}, array<float>(n),
                kF32Tolerance * std::sqrt(n), [&in, n](long i) {
                  return static_cast<double>(precise_dot(&in.x32[i * n], in.y32.get(), n));
                });
}

PlacementProblem iterate(const Inputs& in, long n, int steps) {
  constexpr int kRounds = 32;
  return adding(n, steps, {to_value(kRounds), array(n, in.x32)}, array<float>(n), kF32Tolerance,
                [&in](long i) { return iterated(in.x32[i], kRounds); });
}

PlacementProblem arrhenius(const Inputs& in, long n, int steps) {
  return adding(n, steps, {array(n, in.x64)}, array<double>(n), kF64Tolerance, [&in](long i) {
    const double temperature = 2 + in.x64[i];
    return std::pow(temperature, 0.2) * std::exp(-1.5 / temperature);
  });
}

PlacementProblem gather(const Inputs& in, long n, int steps) {
  return adding(n, steps, {array(n, in.index), array(n, in.x32)}, array<float>(n), 0,
                [&in](long i) { return in.x32[in.index[i]]; });
}

PlacementProblem csr(const Inputs& in, long entries, int steps) {
  const long rows = entries / kMeanRowLength - 1;
  return adding(rows, steps,
                {array(rows + 1, in.row_start), array(entries, in.column), array(entries, in.x64),
                 array(rows + 1, in.y64)},
                array<double>(rows), kF64Tolerance, [&in](long i) {
                  double sum = 0;
                  for (int k = in.row_start[i]; k < in.row_start[i + 1]; ++k) {
                    sum += in.x64[k] * in.y64[in.column[k]];
                  }
                  return sum;
                });
}

PlacementProblem histogram(const Inputs& in, long n, int steps) {
  return {steps, {to_value(n), to_value(steps), array(n, in.bytes)}, {array<int>(kBins)}, [=, &in] {
            std::array<double, kBins> counts{};
            std::mutex mutex;
            parallel_for(n, [&](long begin, long end) {
              std::array<int, kBins> part{};
              for (long i = begin; i < end; ++i) {
                ++part[in.bytes[i]];
              }
              const std::lock_guard lock(mutex);
              std::ranges::transform(counts, part, counts.begin(), std::plus());
            });
            return sampled(kBins, 0, [&](long bin) { return steps * counts[bin]; });
          }};
}

PlacementProblem collatz(const Inputs& in, long n, int steps) {
  return adding(n, steps, {array(n, in.index)}, array<int>(n), 0, [&in](long i) {
    int count = 0;
    for (long v = in.index[i]; v > 1 && v >= in.index[i]; ++count) {
      v = v % 2 == 0 ? v / 2 : 3 * v + 1;
    }
    return count;
  });
}

PlacementProblem cool(const Inputs& in, long elements, int steps) {
  constexpr int kPipes = 64;
  // A device may stop iterating one round sooner or later than gcc does.
  constexpr double kTolerance = 1e-7;
  const long n = side_of(elements);
  const pp_value plate = array<double>(n * n);
  const pp_value pipes = array<double>(kPipes + 2);
  const auto answer = [=, &in] {
    const Library library = build_with_gcc(embedded_source(kPhasesFile));
    double (*const function)(long, int, int, const double*, double*, double*, double*, double*,
                             double*) = library["cool"];
    const auto u = std::make_unique_for_overwrite<double[]>(2 * n * n);
    std::array<std::array<double, kPipes + 2>, 3> small{};
    const double result = function(n, steps, kPipes, in.x64.get(), u.get(), &u[n * n],
                                   small[0].data(), small[1].data(), small[2].data());
    return Answer{kTolerance, result, sampled(n * n, 0, [&](long i) { return u[i]; }).elements,
                  false};
  };
  return {steps,
          {to_value(n), to_value(steps), to_value(kPipes), array(n * n, in.x64)},
          {plate, plate, pipes, pipes, pipes},
          answer};
}

}  // namespace

Inputs::Inputs(long count)
    : x32(generate_reals<float>(count, 1)),
      y32(generate_reals<float>(count, 2)),
      x64(generate_reals<double>(count, 3)),
      y64(generate_reals<double>(count, 4)),
      index(generate<int>(count, 5, [](long i, std::uint64_t bits) { return bits % (i + 1); })),
      row_start(generate<int>(
          count / kMeanRowLength, 6,
          [](long i, std::uint64_t bits) { return i * kMeanRowLength + bits % kMeanRowLength; })),
      column(generate<int>(count, 7,
                           [](long k, std::uint64_t bits) {
                             const auto below = static_cast<long>(bits % kBandWidth);
                             return std::max(0L, k / kMeanRowLength - below);
                           })),
      bytes(generate<std::uint8_t>(count, 8, [](long, std::uint64_t bits) { return bits; })) {}

std::span<const Subject> matrix_subjects() {
  static constexpr Subject kSubjects[] = {{"triad f32", kMatrixFile, "triad", triad},
                                          {"axpy f64", kMatrixFile, "axpy", axpy},
                                          {"laplace f32", kMatrixFile, "laplace", laplace},
                                          {"dot f64", kMatrixFile, "dot", dot},
                                          {"max norm f32", kMatrixFile, "max_norm", max_norm},
                                          {"matvec f32", kMatrixFile, "matvec", matvec},
                                          {"iterate f32", kMatrixFile, "iterate", iterate},
                                          {"arrhenius f64", kMatrixFile, "arrhenius", arrhenius},
                                          {"gather f32", kMatrixFile, "gather", gather},
                                          {"csr f64", kMatrixFile, "csr", csr},
                                          {"histogram u8", kMatrixFile, "histogram", histogram},
                                          {"collatz i32", kMatrixFile, "collatz", collatz}};
  return kSubjects;
}

const Subject& phases_subject() {
  static constexpr Subject kSubject{"small and large phases", kPhasesFile, "cool", cool};
  return kSubject;
}

double iterated(double x, int rounds) {
  double v = 0;
  for (int k = 0; k < rounds; ++k) {
    v = 0.25 * (v * v + x);
  }
  return v;
}

}  // namespace pp::bench

// The CPU's baselines of the algorithms suite that are oneTBB's parallel_for and parallel_reduce.
#include <oneapi/tbb/blocked_range.h>
#include <oneapi/tbb/combinable.h>
#include <oneapi/tbb/parallel_for.h>
#include <oneapi/tbb/parallel_reduce.h>

#include <algorithm>
#include <array>
#include <cstdint>
#include <functional>

using Range = tbb::blocked_range<long>;

template <typename Body>
void for_each_index(long n, Body body) {
  tbb::parallel_for(Range(0, n), [=](Range range) {
    const long end = range.end();
#pragma GCC ivdep
    for (long i = range.begin(); i < end; ++i) {
      body(i);
    }
  });
}

extern "C" void fill_i32(int n, int* output) {
  for_each_index(n, [=](long i) { output[i] = 7; });
}

// Philox4x32-10, for a multiple of four elements.
extern "C" void random_f32(int n, float* output) {
  for_each_index(n / 4, [=](long block) {
    std::uint32_t a = block, b = 0, c = 0, d = 0;
#pragma GCC unroll 10
    for (std::uint32_t round = 0; round < 10; ++round) {
      const std::uint64_t low = std::uint64_t{0xD2511F53} * a, high = std::uint64_t{0xCD9E8D57} * c;
      a = (high >> 32) ^ b ^ (1 + round * 0x9E3779B9);
      b = high;
      c = (low >> 32) ^ d ^ (round * 0xBB67AE85);
      d = low;
    }
    float* next = output + 4 * block;
    for (const std::uint32_t word : {a, b, c, d}) {
      *next++ = static_cast<int>(word >> 8) * 0x1p-24F;
    }
  });
}

template <typename T>
T sum_lanes(const T* input, long n) {
  T sum = 0;
#pragma omp simd reduction(+ : sum) simdlen(32)
  for (long i = 0; i < n; ++i) {
    sum += input[i];
  }
  return sum;
}

template <typename T>
T sum_of(int n, const T* input) {
  const auto add = [=](Range range, T before) {
    return before + sum_lanes(input + range.begin(), range.size());
  };
  return tbb::parallel_reduce(Range(0, n), T{0}, add, std::plus<T>());
}

extern "C" void reduce_f32(int n, const float* input, float* sum) {
  *sum = sum_of(n, input);
}
extern "C" void reduce_i64(int n, const long* input, long* sum) {
  *sum = sum_of(n, input);
}

extern "C" void arg_min_f32(int n, const float* input, long* index) {
  const auto lesser = [=](long left, long right) {
    return input[right] < input[left] ? right : left;
  };
  const auto search = [=](Range range, long best) {
    return lesser(best, std::min_element(input + range.begin(), input + range.end()) - input);
  };
  *index = tbb::parallel_reduce(Range(0, n), 0L, search, lesser);
}

extern "C" void histogram_f32(int n, const float* input, int* counts) {
  using Bins = std::array<int, 256>;
  tbb::combinable<Bins> of_threads([] { return Bins{}; });
  tbb::parallel_for(Range(0, n), [&](Range range) {
    Bins& bins = of_threads.local();
    for (long i = range.begin(); i < range.end(); ++i) {
      if (input[i] >= 0 && input[i] < 1) {
        ++bins[static_cast<int>(input[i] * 256)];
      }
    }
  });
  std::fill_n(counts, 256, 0);
  of_threads.combine_each([=](const Bins& bins) {
    std::transform(bins.begin(), bins.end(), counts, counts, std::plus<int>());
  });
}

extern "C" void lower_bound_i32(int n, const int* sorted, const int* needles, int* indices) {
  for_each_index(
      n, [=](long i) { indices[i] = std::lower_bound(sorted, sorted + n, needles[i]) - sorted; });
}

extern "C" void gather_f32(int n, const float* input, const int* indices, float* output) {
  for_each_index(n, [=](long i) { output[i] = input[indices[i]]; });
}

extern "C" void scatter_f32(int n, const float* input, const int* indices, float* output) {
  for_each_index(n, [=](long i) { output[indices[i]] = input[i]; });
}

extern "C" void spmv_f64(int n, const int* offsets, const int* columns, const double* values,
                         const double* x, double* y) {
  for_each_index(n, [=](long row) {
    double sum = 0;
    for (int k = offsets[row]; k < offsets[row + 1]; ++k) {
      sum += values[k] * x[columns[k]];
    }
    y[row] = sum;
  });
}

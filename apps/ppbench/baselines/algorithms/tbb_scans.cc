// The CPU's baselines of the algorithms suite that are oneTBB's parallel_scan.
#include <oneapi/tbb/blocked_range.h>
#include <oneapi/tbb/parallel_scan.h>

#include <functional>

using Range = tbb::blocked_range<long>;

// step(i, state, is_final) adds element i. The compiler makes a loop for each kind of sweep.
template <typename State, typename Step, typename Join = std::plus<State>>
State scan(long n, Step step, Join join = {}) {
  const auto sweep = [=](Range range, State state, bool is_final) {
    for (long i = range.begin(); i < range.end(); ++i) {
      step(i, state, is_final);
    }
    return state;
  };
  return tbb::parallel_scan(Range(0, n), State(), sweep, join);
}

extern "C" void inclusive_scan_i32(int n, const unsigned* input, unsigned* output) {
  scan<unsigned>(n, [=](long i, unsigned& sum, bool is_final) {
    sum += input[i];
    if (is_final) {
      output[i] = sum;
    }
  });
}

extern "C" void exclusive_scan_f64(int n, const double* input, double* output) {
  scan<double>(n, [=](long i, double& sum, bool is_final) {
    if (is_final) {
      output[i] = sum;
    }
    sum += input[i];
  });
}

template <typename IsKept>
long keep(int n, const int* input, int* output, IsKept is_kept) {
  return scan<long>(n, [=](long i, long& count, bool is_final) {
    if (is_final && is_kept(i)) {
      output[count] = input[i];
    }
    count += is_kept(i);
  });
}

extern "C" void select_i32(int n, const int* input, const char* flags, int* output, long* count) {
  *count = keep(n, input, output, [=](long i) { return flags[i] != 0; });
}

extern "C" void unique_i32(int n, const int* input, int* output, long* count) {
  *count = keep(n, input, output, [=](long i) { return i == 0 || input[i] != input[i - 1]; });
}

// How many runs of equal keys have started, and the last one's sum.
struct Runs {
  long count = 0;
  float sum = 0;

  void add(long i, const int* keys, float value) {
    const bool starts = i == 0 || keys[i] != keys[i - 1];
    count += starts;
    sum = starts ? value : sum + value;
  }

  Runs operator+(Runs right) const {
    return {count + right.count, right.count != 0 ? right.sum : sum + right.sum};
  }
};

extern "C" void segmented_scan_f32(int n, const int* keys, const float* input, float* output) {
  scan<Runs>(n, [=](long i, Runs& runs, bool is_final) {
    runs.add(i, keys, input[i]);
    if (is_final) {
      output[i] = runs.sum;
    }
  });
}

extern "C" void reduce_by_key_f32(int n, const int* keys, const float* values, int* run_keys,
                                  float* sums, long* count) {
  const auto step = [=](long i, Runs& runs, bool is_final) {
    runs.add(i, keys, values[i]);
    if (is_final && (i == n - 1 || keys[i] != keys[i + 1])) {
      run_keys[runs.count - 1] = keys[i];
      sums[runs.count - 1] = runs.sum;
    }
  };
  *count = scan<Runs>(n, step).count;
}

// Reductions, scans and compactions, by parallel_reduce and parallel_scan.
#include <oneapi/tbb/parallel_reduce.h>
#include <oneapi/tbb/parallel_scan.h>

#include <algorithm>
#include <cmath>
#include <functional>

#include "tbb/onetbb/algorithms.hpp"

namespace pp::vendor::by_tbb {
namespace {

// Adding it keeps the sign of a zero.
template <typename T>
constexpr T kNothing = -T{0};

// Gives `step` the range in short pieces, since a long running sum would swallow small floats.
template <typename State, typename Step>
State in_pieces(const Range& range, State state, const Step& step) {
  for (std::size_t begin = range.begin(); begin < range.end(); begin += kGrain) {
    state = step(Range(begin, std::min(begin + kGrain, range.end())), state);
  }
  return state;
}

template <typename T>
T sum_of(const T* input, const Range& range) {
  T sum = kNothing<T>;
#pragma omp simd reduction(+ : sum)
  for (std::size_t i = range.begin(); i < range.end(); ++i) {
    sum += input[i];
  }
  // The lanes start at 0.0.
  const auto is_nothing = [](T element) { return element == 0 && std::signbit(element); };
  return sum == 0 && std::all_of(input + range.begin(), input + range.end(), is_nothing)
             ? kNothing<T>
             : sum;
}

// What a scan carries past some elements: how many runs start among them, and the last one's sum.
template <typename T>
struct Carry {
  std::size_t starts = 0;
  T sum = kNothing<T>;
};

// Only the final sweep of a range writes. Scans of one type share oneTBB's code.
template <typename T>
using Sweep = std::function<Carry<T>(const Range&, Carry<T>, bool is_final)>;

template <typename T>
Carry<T> sweep_all(const Call& call, const Sweep<T>& sweep) {
  const auto body = [&](const Range& range, Carry<T> start, bool is_final) {
    return in_pieces(range, start,
                     [&](Range piece, Carry<T> carry) { return sweep(piece, carry, is_final); });
  };
  return tbb::parallel_scan(whole(call), Carry<T>(), body, [](Carry<T> left, Carry<T> right) {
    return Carry<T>{left.starts + right.starts,
                    right.starts != 0 ? right.sum : left.sum + right.sum};
  });
}

template <typename T>
void reduce(const Call& call) {
  const T* input = call.array<T>(0);
  const auto add = [input](const Range& range, T start) {
    return in_pieces(range, start, [&](Range piece, T sum) { return sum + sum_of(input, piece); });
  };
  *call.array<T>(1) =
      call.scalar<T>(0) + tbb::parallel_reduce(whole(call), kNothing<T>, add, std::plus<T>());
}

template <typename T>
void scan(const Call& call) {
  const T* input = call.array<T>(0);
  T* output = call.array<T>(1);
  const bool is_exclusive = call.has(PP_PROBLEM_EXCLUSIVE);
  const T initial = is_exclusive ? call.scalar<T>(0) : kNothing<T>;
  sweep_all<T>(call, [=](Range range, Carry<T> carry, bool is_final) {
    if (!is_final) {
      return Carry<T>{0, carry.sum + sum_of(input, range)};
    }
    const T offset = initial + carry.sum;
    T sum = kNothing<T>;
    for (std::size_t i = range.begin(); i < range.end(); ++i) {
      const T before = sum;
      sum += input[i];
      output[i] = offset + (is_exclusive ? before : sum);
    }
    return Carry<T>{0, carry.sum + sum};
  });
}

// A sweep that writes nothing needs the values of only the last run.
template <typename Key, typename T>
Carry<T> skip_runs(const Key* keys, const T* values, const Range& range, Carry<T> carry) {
  unsigned starts = range.begin() == 0 ? 1 : 0;
  for (std::size_t i = range.begin() + starts; i < range.end(); ++i) {
    starts += keys[i] != keys[i - 1];
  }
  if (starts == 0) {
    return {carry.starts, carry.sum + sum_of(values, range)};
  }
  std::size_t last = range.end() - 1;
  while (last != 0 && keys[last] == keys[last - 1]) {
    --last;
  }
  return {carry.starts + starts, sum_of(values, Range(last, range.end()))};
}

// Sums runs of equal keys, and calls write(i, starts_run, sum_before, carry) for each element.
template <typename Key, typename T, typename Write>
Carry<T> sum_runs(const Call& call, Write write) {
  const Key* keys = call.array<Key>(0);
  const T* values = call.array<T>(1);
  return sweep_all<T>(call, [=](Range range, Carry<T> carry, bool is_final) {
    if (!is_final) {
      return skip_runs(keys, values, range, carry);
    }
    // The run that comes in has a sum of its own, which a large carry cannot swallow.
    const T offset = carry.sum;
    T sum = kNothing<T>;
    std::size_t i = range.begin();
    for (; i < range.end() && i != 0 && keys[i] == keys[i - 1]; ++i) {
      const T before = carry.sum;
      sum += values[i];
      carry.sum = offset + sum;
      write(i, false, before, carry);
    }
    for (; i < range.end(); ++i) {
      const T before = carry.sum;
      const bool starts_run = i == 0 || keys[i] != keys[i - 1];
      carry = {carry.starts + starts_run, starts_run ? values[i] : before + values[i]};
      write(i, starts_run, before, carry);
    }
    return carry;
  });
}

template <typename Key, typename T>
void segmented_scan(const Call& call) {
  T* output = call.array<T>(2);
  if (!call.has(PP_PROBLEM_EXCLUSIVE)) {
    sum_runs<Key, T>(call, [=](std::size_t i, bool, T, Carry<T> carry) { output[i] = carry.sum; });
    return;
  }
  const T initial = call.scalar<T>(0);
  sum_runs<Key, T>(call, [=](std::size_t i, bool starts_run, T before, Carry<T>) {
    output[i] = starts_run ? initial : initial + before;
  });
}

template <typename Key, typename T>
void reduce_by_key(const Call& call) {
  const Key* keys = call.array<Key>(0);
  Key* run_keys = call.array<Key>(2);
  T* sums = call.array<T>(3);
  const Carry<T> last =
      sum_runs<Key, T>(call, [=](std::size_t i, bool starts_run, T before, Carry<T> carry) {
        if (starts_run) {
          run_keys[carry.starts - 1] = keys[i];
          if (i != 0) {
            sums[carry.starts - 2] = before;
          }
        }
      });
  sums[last.starts - 1] = last.sum;
  *call.array<std::uint64_t>(4) = last.starts;
}

// The output and the count are the last two arrays.
template <typename T, typename IsKept>
void keep(const Call& call, IsKept is_kept) {
  using Count = Carry<std::uint64_t>;
  const T* input = call.array<T>(0);
  T* output = call.array<T>(call.problem.array_count - 2);
  const auto sweep = [=](Range range, Count kept, bool is_final) {
    std::size_t count = kept.starts;
    std::size_t end = range.end();
    if (!is_final) {
      for (std::size_t i = range.begin(); i < end; ++i) {
        count += is_kept(i);
      }
      return Count{count};
    }
    // Up to the last that is kept, any element may be stored, which needs no branch.
    while (end != range.begin() && !is_kept(end - 1)) {
      --end;
    }
    for (std::size_t i = range.begin(); i < end; ++i) {
      output[count] = input[i];
      count += is_kept(i);
    }
    return Count{count};
  };
  *call.array<std::uint64_t>(call.problem.array_count - 1) =
      sweep_all<std::uint64_t>(call, sweep).starts;
}

template <typename T, typename Flag>
void select(const Call& call) {
  keep<T>(call, [flags = call.array<Flag>(1)](std::size_t i) { return flags[i] != 0; });
}

template <typename T>
void unique(const Call& call) {
  keep<T>(call,
          [input = call.array<T>(0)](std::size_t i) { return i == 0 || input[i] != input[i - 1]; });
}

}  // namespace

Algorithm find_sum(const pp_problem& problem) {
  const pp_type first = problem.types[0];
  const pp_type second = problem.types[1];
  switch (problem.algorithm) {
  case PP_ALGORITHM_REDUCE:
    require_sum(problem);
    return with_number(first, []<typename T>(T) { return &reduce<T>; });
  case PP_ALGORITHM_SCAN:
    require_sum(problem);
    return with_number(first, []<typename T>(T) { return &scan<T>; });
  case PP_ALGORITHM_SEGMENTED_SCAN:
  case PP_ALGORITHM_REDUCE_BY_KEY:
    require_sum(problem);
    require_integer_keys(problem);
    return with_bits(first, [&]<typename Key>(Key) {
      return with_number(second, [&]<typename T>(T) {
        return problem.algorithm == PP_ALGORITHM_REDUCE_BY_KEY ? &reduce_by_key<Key, T>
                                                               : &segmented_scan<Key, T>;
      });
    });
  case PP_ALGORITHM_SELECT:
    return with_bits(first, [&]<typename T>(T) {
      return with_flag(second, []<typename Flag>(Flag) { return &select<T, Flag>; });
    });
  case PP_ALGORITHM_UNIQUE:
    return with_number(first, []<typename T>(T) { return &unique<T>; });
  default:
    return nullptr;
  }
}

}  // namespace pp::vendor::by_tbb

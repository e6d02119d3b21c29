// Times several ways of doing one job, side by side.
#pragma once

#include <chrono>
#include <functional>
#include <string>
#include <vector>

namespace pp::bench {

template <typename Work>
double seconds_of(Work&& work) {
  const auto start = std::chrono::steady_clock::now();
  work();
  return std::chrono::duration<double>(std::chrono::steady_clock::now() - start).count();
}

// Either function throws on a failure or a wrong result.
struct Contender {
  // Does the job once, and returns the seconds that count.
  std::function<double()> sample;
  // Called after the samples, for a result that is too large for `sample` to check each time.
  std::function<void()> verify;
  // False if the first sample has nothing to compile or move.
  bool needs_warm_up = true;
};

struct Measurement {
  std::vector<double> samples;
  std::string error;  // If there is one, the samples mean nothing.

  double median() const;
};

// A contender stops when its samples add up to `seconds`, or to `slow_seconds` while it has few.
struct Patience {
  double seconds = 0.4;
  double slow_seconds = 2;
};

// The contenders take turns, so that a drift of the machine meets them all, and each turn starts
// once the threads of the last have stopped spinning. Slow contenders get fewer samples. One that
// fails drops out without disturbing the others.
std::vector<Measurement> measure(const std::vector<Contender>& contenders, int max_samples,
                                 Patience patience = {});

}  // namespace pp::bench

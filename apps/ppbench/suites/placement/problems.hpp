// What the devices compete on: functions, their arguments at any size, and the right results.
#pragma once

#include <perfport/compiler.h>

#include <cstdint>
#include <functional>
#include <memory>
#include <optional>
#include <span>
#include <utility>
#include <vector>

namespace pp::bench {

// Random arrays in ordinary memory. Their first elements are valid input for any smaller size.
struct Inputs {
  Inputs() = default;  // Enough for a problem's sizes.
  explicit Inputs(long count);

  std::unique_ptr<float[]> x32, y32;
  std::unique_ptr<double[]> x64, y64;
  std::unique_ptr<int[]> index;  // index[i] is anywhere in [0, i].
  std::unique_ptr<int[]> row_start, column;
  std::unique_ptr<std::uint8_t[]> bytes;
};

// Of one call.
struct Answer {
  double tolerance = 0;
  std::optional<double> result;
  std::vector<std::pair<long, double>> elements;  // Some of the first output's, by index.
  bool is_added = true;                           // To what the output held.
};

struct PlacementProblem {
  int steps = 1;
  std::vector<pp_value> given;    // The first arguments: scalars, and host arrays that are read.
  std::vector<pp_value> outputs;  // The rest: host arrays that still need their memory.
  std::function<Answer()> answer;
};

struct Subject {
  const char* name;
  const char* path;
  const char* function;
  PlacementProblem (*pose)(const Inputs& inputs, long elements, int steps);
};

std::span<const Subject> matrix_subjects();
const Subject& phases_subject();

// What `iterate` adds for an element.
double iterated(double x, int rounds);

}  // namespace pp::bench

// The rows of a run: printed as they finish, and kept for JSON.
#pragma once

#include <cstdio>
#include <optional>
#include <string>
#include <vector>

#include "harness/runtime.hpp"
#include "harness/timing.hpp"

namespace pp::bench {

// A median in the row's unit, or the reason that there is none.
struct Figure {
  double value = 0;
  std::size_t samples = 0;  // None for a fixed limit.
  std::string error;
};

Figure scaled(const Measurement& measurement, double factor);
Figure gigabytes_per_second(const Measurement& seconds, double bytes);

// A row has at most one of these, or the last two: the difference is then allowed beyond the ratio.
struct Target {
  std::optional<double> least_ratio;          // of ours to the baseline
  std::optional<double> greatest_difference;  // of ours from the baseline
  std::optional<double> greatest_ratio;
};

// One of the several sides that a row's figures were chosen from.
struct SideFigure {
  std::string name;
  Figure figure;
  std::string ran_on;
};

// Our figure in another unit.
struct Equivalent {
  double value = 0;
  std::string unit;
};

struct Row {
  std::string suite;
  std::string name;
  std::string device;
  std::string unit;
  Figure ours;
  Figure baseline;
  std::string baseline_name;
  Target target;
  std::vector<SideFigure> sides;
  std::vector<Equivalent> equivalents;
};

// Of one side of the rows, none of which has failed.
Figure geometric_mean(const std::vector<Row>& rows, Figure Row::*side);

class Report {
 public:
  // Targets are stated for full sizes, so other runs are not judged.
  Report(std::FILE* table, std::vector<Device> devices, bool is_full_size);

  void add(Row row);
  // For a failure that belongs to no one row.
  void add_error(const std::string& message);
  // For what a reader must know, such as that a case is left out.
  void add_note(const std::string& message);

  bool is_empty() const { return rows_.empty() && notes_.empty(); }
  // Missing a target is not a failure.
  bool has_failed() const { return !errors_.empty(); }
  std::string json() const;

 private:
  std::FILE* table_;
  std::vector<Device> devices_;
  bool is_full_size_;
  std::vector<Row> rows_;
  std::vector<std::string> errors_;
  std::vector<std::string> notes_;
};

}  // namespace pp::bench

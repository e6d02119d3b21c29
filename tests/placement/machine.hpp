// Made-up machines for the planner, and the best schedule on them, found by exhaustion.
#pragma once

#include <functional>
#include <map>
#include <string>
#include <vector>

#include "placement/planner.hpp"

namespace pp::test {

// What a device really does. Work runs one launch at a time.
struct Chip {
  double bytes_per_second;
  double fp32_per_second;
  double fp64_per_second;
  double launch_seconds;
  double link_bytes_per_second = 0;  // 0: it works on host memory
  double startup_seconds = 0;
  double boast = 1;   // its plugin claims rates this many times the true ones
  int hardware = -1;  // that it is another route to
  // How many times longer a launch of a kernel takes, by its place in the program.
  std::function<double(int kernel, size_t step)> slowdown;
};

struct Operand {
  int buffer;
  pp_access access;
};

// A launch, or with no kernel the host's access to one buffer.
struct Step {
  int kernel = -1;
  std::vector<Operand> operands;
  double operations = 0;
  double fp64_operations = 0;
  double trip_count = 1;
};

struct Job {
  std::vector<double> buffer_bytes;  // all start on the host
  std::vector<Step> steps;

  // Appends the body so many times, telling the planner how many if `is_declared`.
  Job& repeat(int trips, bool is_declared, const std::vector<Step>& body);
};

struct Outcome {
  double seconds = 0;
  std::vector<int> devices;        // of each launch
  std::map<int, int> last_device;  // by kernel
  int trial_launches = 0;

  int count_on(int device) const;
  int count_moves() const;
};

class Machine {
 public:
  explicit Machine(std::vector<Chip> chips) : chips_(std::move(chips)) {}

  Chip& chip(int device) { return chips_[device]; }

  // As a fresh process that has the history of the earlier ones.
  Outcome run(const Job& job, pp_tuning tuning = PP_TUNING_ON);
  double best_seconds(const Job& job) const;
  double pinned_seconds(const Job& job, int device) const;

 private:
  // A bit for each started device, then for each buffer a bit for each memory that holds it.
  using State = uint64_t;

  State initial_state(const Job& job) const;
  int memory_of(int device) const;
  State bit(int buffer, int memory) const;
  runtime::Gap find_gap(const Job& job, State state, const Operand& operand, int memory) const;
  double link_seconds(int device, double bytes) const;
  double kernel_seconds(const Job& job, size_t step, int device) const;
  double advance(const Job& job, size_t step, int device, State& state) const;
  std::vector<runtime::Profile> claims() const;

  std::vector<Chip> chips_;
  std::vector<runtime::Calibration> calibrations_;
  std::map<int, std::vector<runtime::Site>> history_;  // by kernel
};

}  // namespace pp::test

// Placement on made-up machines, against the best schedule that exists.
#include <gtest/gtest.h>

#include "machine.hpp"

namespace pp::test {
namespace {

constexpr pp_access kRead = PP_ACCESS_READ;
constexpr pp_access kWrite = PP_ACCESS_DISCARD;
constexpr pp_access kUpdate = PP_ACCESS_READ_WRITE;

Chip cpu() {
  return {5e10, 5e11, 2.5e11, 0.5e-6};
}
Chip gpu() {
  return {2e12, 4e13, 2e13, 5e-6, 2.5e10, 0.2};
}
template <typename Field>
Chip with(Chip chip, Field Chip::*field, const std::type_identity_t<Field>& value) {
  chip.*field = value;
  return chip;
}

Step host(int buffer, pp_access access) {
  return {.operands = {{buffer, access}}};
}

// ---- Jobs, each at a size and for a number of trips ----

Job streaming(double bytes, int trips, bool is_declared) {
  Job job{{bytes, bytes}};
  job.repeat(trips, is_declared, {{0, {{0, kRead}, {1, kUpdate}}, bytes / 4}});
  return job.repeat(1, false, {host(1, kRead)});
}

Job heavy_fp64(double bytes, int trips, bool is_declared) {
  Job job{{bytes}};
  job.repeat(trips, is_declared, {{0, {{0, kUpdate}}, 0, 100 * bytes}});
  return job.repeat(1, false, {host(0, kRead)});
}

// The host makes each input and reads each result.
Job frames(double bytes, int trips, bool is_declared) {
  return Job{{bytes, bytes}}.repeat(
      trips, is_declared,
      {host(0, kWrite), {0, {{0, kRead}, {1, kWrite}}, 5 * bytes}, host(1, kRead)});
}

// A sweep, a cheap pass over its result that a CPU is better at, and a norm that the host reads.
Job solver(double bytes, int trips, bool is_declared) {
  return Job{{bytes, bytes, 8}}.repeat(trips, is_declared,
                                       {{0, {{0, kRead}, {1, kWrite}}, 20 * bytes},
                                        {1, {{1, kRead}, {0, kUpdate}}},
                                        {2, {{0, kRead}, {2, kWrite}}},
                                        host(2, kRead)});
}

// A large update feeds a long iteration on a little data, which feeds the next update.
Job phases(double bytes, int trips, bool is_declared) {
  Job inner;
  inner.repeat(1, false, {{0, {{0, kUpdate}, {1, kUpdate}}, bytes}});
  inner.repeat(50, is_declared, {{1, {{1, kUpdate}}, 1000}});
  return Job{{bytes, 1000}}.repeat(trips / 10 + 1, is_declared, inner.steps);
}

struct NamedMachine {
  const char* name;
  std::vector<Chip> chips;
};

std::ostream& operator<<(std::ostream& out, const NamedMachine& machine) {
  return out << machine.name;
}

std::vector<NamedMachine> machines() {
  return {
      {"server", {gpu(), cpu()}},
      {"slow_link", {with(gpu(), &Chip::link_bytes_per_second, 4e8), cpu()}},
      {"integrated", {{7e10, 3e12, 1e11, 20e-6, 0, 0.1}, cpu()}},
      {"weak_fp64", {with(gpu(), &Chip::fp64_per_second, 1e11), cpu()}},
      {"unequal_gpus",
       {{2e12, 4e13, 6e11, 5e-6, 2.5e10, 0.2}, {7e11, 1e13, 5e12, 5e-6, 1e10, 0.2}, cpu()}},
      {"boastful", {with({1e11, 5e11, 1e11, 5e-6, 1e10, 0.05}, &Chip::boast, 10), cpu()}},
      {"modest", {with(gpu(), &Chip::boast, 0.1), cpu()}},
  };
}

// Each job's time over the best schedule's.
struct Ratios {
  double log_sum = 0;
  int count = 0;
  double worst = 0;
  std::string worst_case;

  void add(double ratio, const std::string& name) {
    log_sum += std::log(ratio);
    ++count;
    if (ratio > worst) {
      worst = ratio;
      worst_case = name;
    }
  }
  double mean() const { return std::exp(log_sum / count); }
};

class MadeUpMachine : public testing::TestWithParam<NamedMachine> {};

TEST_P(MadeUpMachine, ComesCloseToTheBestSchedule) {
  const std::map<std::string, Job (*)(double, int, bool)> jobs{{"streaming", streaming},
                                                               {"heavy_fp64", heavy_fp64},
                                                               {"frames", frames},
                                                               {"solver", solver},
                                                               {"phases", phases}};
  Ratios cold;
  Ratios tuned;
  Ratios undeclared;
  for (const auto& [name, make] : jobs) {
    for (const double bytes : {1e3, 1e5, 1e7, 1e8, 1e9}) {
      for (const int trips : {1, 10, 300}) {
        const Job job = make(bytes, trips, true);
        const double best = Machine(GetParam().chips).best_seconds(job);
        const std::string label =
            name + ", " + std::to_string(bytes) + " bytes, " + std::to_string(trips) + " trips";
        Machine machine(GetParam().chips);
        cold.add(machine.run(job).seconds / best, label);
        machine.run(make(bytes, 300, true), PP_TUNING_AHEAD);
        tuned.add(machine.run(job).seconds / best, label);
        undeclared.add(machine.run(make(bytes, trips, false)).seconds / best, label);
      }
    }
  }
  EXPECT_LT(tuned.mean(), 1.01);
  EXPECT_LT(tuned.worst, 1.4) << tuned.worst_case;  // a first trip cannot see its later launches
  // A method that cannot see the future may wait to move the data, and again to start the device.
  EXPECT_LT(undeclared.mean(), 1.15);
  EXPECT_LT(undeclared.worst, 3) << undeclared.worst_case;
  EXPECT_LT(cold.mean(), 1.2);
}

INSTANTIATE_TEST_SUITE_P(All, MadeUpMachine, testing::ValuesIn(machines()),
                         [](const auto& each) { return each.param.name; });

constexpr int kGpu = 0;

Chip slowed(Chip chip, size_t from, size_t to, double factor) {
  chip.slowdown = [=](int, size_t step) { return step >= from && step < to ? factor : 1; };
  return chip;
}

TEST(Learning, ALoopOfUnknownLengthMigratesOnce) {
  const Outcome outcome = Machine({gpu(), cpu()}).run(solver(1e7, 2000, false));
  EXPECT_NE(outcome.devices.front(), kGpu);
  EXPECT_EQ(outcome.devices.back(), kGpu);
  EXPECT_EQ(outcome.count_moves(), 1);
}

TEST(Learning, OneSpikeMovesNothing) {
  const Job job = streaming(1e9, 200, true);
  for (size_t spike = 0; spike < 12; ++spike) {
    Machine machine({slowed(gpu(), spike, spike + 1, 500), cpu()});
    EXPECT_EQ(machine.run(job).count_moves(), 0) << spike;
    EXPECT_EQ(machine.run(job).count_on(kGpu), 200) << "nor in the next process; " << spike;
  }
}

TEST(Learning, AColdFirstLaunchStartsNoDriver) {
  const Job job = streaming(2e7, 100, true);
  EXPECT_EQ(Machine({gpu(), slowed(cpu(), 0, 1, 8)}).run(job).count_on(kGpu), 0);
}

TEST(Learning, ADeviceThatSlowsDownIsLeft) {
  const Job job = streaming(1e8, 3000, true);
  Machine machine({slowed(gpu(), 1000, 3000, 500), cpu()});
  const Outcome outcome = machine.run(job);
  EXPECT_EQ(outcome.devices[999], kGpu);
  EXPECT_NE(outcome.devices.back(), kGpu);
  EXPECT_LT(outcome.seconds, 1.15 * machine.best_seconds(job));
}

TEST(Learning, ADeviceThatRecoversIsNotBannedForGood) {
  const Job job = streaming(1e8, 20000, true);
  const Outcome outcome = Machine({slowed(gpu(), 100, 200, 500), cpu()}).run(job);
  EXPECT_NE(outcome.devices[199], kGpu);
  EXPECT_EQ(outcome.devices.back(), kGpu);
  EXPECT_EQ(outcome.count_moves(), 2);
}

TEST(Learning, ALinkThatWasOnceSlowIsMeasuredAgain) {
  Machine machine(
      {with(gpu(), &Chip::link_bytes_per_second, 1e9), with(cpu(), &Chip::fp32_per_second, 1e10)});
  const Job job = frames(1e7, 20000, true);
  EXPECT_NE(machine.run(job).devices.back(), kGpu);
  machine.chip(kGpu).link_bytes_per_second = 1e11;
  EXPECT_EQ(machine.run(job).devices.back(), kGpu);
}

TEST(Learning, NearlyEqualDevicesDoNotFlap) {
  const Chip twin = with(gpu(), &Chip::startup_seconds, 0);
  Machine machine({twin, twin});
  machine.run(streaming(1e8, 20, true), PP_TUNING_AHEAD);
  EXPECT_EQ(machine.run(streaming(1e8, 5000, true)).count_moves(), 0);
}

TEST(Learning, TrialsAreABoundedShareOfTheRun) {
  const Job job = streaming(1e8, 20000, true);
  Machine machine({with({4e10, 5e11, 1e11, 5e-6, 1e10, 0.2}, &Chip::boast, 1.3), cpu()});
  const Outcome outcome = machine.run(job);
  EXPECT_GT(outcome.trial_launches, 0);
  EXPECT_LT(outcome.seconds, 1.03 * machine.best_seconds(job));
  EXPECT_EQ(Machine({gpu(), cpu()}).run(streaming(1e5, 20000, false)).count_on(kGpu), 0)
      << "a short job never pays for starting a driver";
}

TEST(Learning, ADeviceThatIsFasterThanItSaysIsFound) {
  const Job job = streaming(1e8, 20000, true);
  const Outcome outcome = Machine({with(gpu(), &Chip::boast, 0.02), cpu()}).run(job);
  EXPECT_NE(outcome.devices.front(), kGpu);
  EXPECT_EQ(outcome.devices.back(), kGpu);
}

TEST(Learning, TheFasterRouteToACardWinsOnlyByMeasurement) {
  const Chip slow_compiler = slowed(gpu(), 0, SIZE_MAX, 2);
  const Chip second = with(with(gpu(), &Chip::hardware, 0), &Chip::boast, 1.5);
  Machine machine({slow_compiler, second});
  const Job job = streaming(1e9, 1000, true);
  EXPECT_EQ(machine.run(job).count_on(0), 1000);
  machine.run(streaming(1e9, 30, true), PP_TUNING_AHEAD);
  EXPECT_EQ(machine.run(job).count_on(1), 1000);
}

TEST(Learning, SmallAndLargePhasesGoTheirOwnWays) {
  Machine machine({with(gpu(), &Chip::startup_seconds, 0.01), cpu()});
  for (const bool is_declared : {true, false}) {
    const Job job = phases(1e8, 3000, is_declared);
    const Outcome outcome = machine.run(job);
    EXPECT_EQ(outcome.last_device, (std::map<int, int>{{0, 0}, {1, 1}}));
    EXPECT_LT(outcome.seconds, machine.pinned_seconds(job, 0) / 1.3);
    EXPECT_LT(outcome.seconds, machine.pinned_seconds(job, 1) / 1.3);
  }
}

TEST(Learning, AKernelThatACpuIsBetterAtStaysWithItsData) {
  Chip card = with(gpu(), &Chip::startup_seconds, 0);
  card.slowdown = [](int kernel, size_t) { return kernel == 1 ? 60 : 1; };
  for (const bool is_declared : {true, false}) {
    Machine machine({card, cpu()});
    const Job job = solver(1e8, 500, is_declared);
    machine.run(job, PP_TUNING_AHEAD);
    const Outcome outcome = machine.run(job);
    EXPECT_EQ(std::count(outcome.devices.begin() + 60, outcome.devices.end(), kGpu), 1440);
    EXPECT_LT(outcome.seconds, 1.05 * machine.best_seconds(job));
  }
}

TEST(Learning, IndependentLoopsShareTwoCards) {
  const Chip slower = with(gpu(), &Chip::bytes_per_second, 1.5e12);
  const Step first{0, {{0, kUpdate}}};
  for (const int second_kernel : {0, 1}) {
    const auto run = [&](int second_buffer) {
      const Job job =
          Job{{1e9, 1e9}}.repeat(5000, true, {first, {second_kernel, {{second_buffer, kUpdate}}}});
      return Machine({gpu(), slower, cpu()}).run(job, PP_TUNING_FROZEN);
    };
    EXPECT_NEAR(run(1).count_on(1), 5000, 10);
    EXPECT_EQ(run(0).count_on(1), 0) << "one that waits for the other gains nothing";
  }
}

TEST(Learning, FrozenRunsRepeat) {
  Machine machine({gpu(), cpu()});
  const Job job = solver(1e7, 500, false);
  machine.run(job);
  const Outcome first = machine.run(job, PP_TUNING_FROZEN);
  EXPECT_EQ(first.trial_launches, 0);
  EXPECT_EQ(machine.run(job, PP_TUNING_FROZEN).devices, first.devices);
}

}  // namespace
}  // namespace pp::test

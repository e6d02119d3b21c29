#include "harness/timing.hpp"

#include <algorithm>
#include <exception>
#include <numeric>

#include "common/median.hpp"
#include "harness/system.hpp"

namespace pp::bench {
namespace {

constexpr int kFewSamples = 7;

// Short jobs run several times a turn, so that the median is not the sample that paid for waking
// threads or for switching the GPU to another driver's context.
constexpr int kTurnSamples = 10;
constexpr double kTurnSeconds = 0.02;

bool wants_more(const Measurement& measurement, int max_samples, Patience patience) {
  const std::vector<double>& samples = measurement.samples;
  const double spent = std::accumulate(samples.begin(), samples.end(), 0.0);
  return measurement.error.empty() && std::ssize(samples) < max_samples &&
         spent < (std::ssize(samples) < kFewSamples ? patience.slow_seconds : patience.seconds);
}

void take_turn(const Contender& contender, Measurement& measurement, int max_samples,
               Patience patience) {
  wait_for_idle_threads();
  double spent = 0;
  for (int i = 0;
       i < kTurnSamples && spent < kTurnSeconds && wants_more(measurement, max_samples, patience);
       ++i) {
    spent += measurement.samples.emplace_back(contender.sample());
  }
}

}  // namespace

double Measurement::median() const {
  return apps::median(samples);
}

std::vector<Measurement> measure(const std::vector<Contender>& contenders, int max_samples,
                                 Patience patience) {
  std::vector<Measurement> measurements(contenders.size());
  const auto for_each_survivor = [&](const auto& step) {
    for (std::size_t i = 0; i < contenders.size(); ++i) {
      try {
        if (measurements[i].error.empty()) {
          step(contenders[i], measurements[i]);
        }
      } catch (const std::exception& error) {
        measurements[i].error = error.what();
      }
    }
  };
  const auto is_unfinished = [&](const Measurement& measurement) {
    return wants_more(measurement, max_samples, patience);
  };

  for_each_survivor([](const Contender& contender, Measurement&) {
    if (contender.needs_warm_up) {
      contender.sample();
    }
  });
  while (std::ranges::any_of(measurements, is_unfinished)) {
    for_each_survivor([&](const Contender& contender, Measurement& measurement) {
      if (is_unfinished(measurement)) {
        take_turn(contender, measurement, max_samples, patience);
      }
    });
  }
  for_each_survivor([](const Contender& contender, Measurement&) {
    if (contender.verify) {
      contender.verify();
    }
  });
  return measurements;
}

}  // namespace pp::bench

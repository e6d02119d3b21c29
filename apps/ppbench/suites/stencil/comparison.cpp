#include "suites/stencil/comparison.hpp"

#include <cstdio>
#include <memory>
#include <utility>

#include "suites/stencil/cuda_sides.hpp"
#include "suites/stencil/gcc_side.hpp"

namespace pp::bench::stencil {
namespace {

// For the samples of one side. A call takes milliseconds on a card, and seconds on a CPU.
constexpr Patience kCardPatience = {.seconds = 0.1, .slow_seconds = 0.5};
constexpr Patience kCpuPatience = {.seconds = 1, .slow_seconds = 5};

class Comparison {
 public:
  Comparison(const Run& run, const Case& job, Workshop& workshop)
      : run_(run),
        job_(job),
        workshop_(workshop),
        inputs_(make_inputs(job, workshop.inputs)),
        checker_(job, inputs_, workshop.builds.by_gcc(job, false).get(), workshop.checker) {}

  // The baselines come first, so that one of them becomes the checker's reference.
  Outcomes outcomes(const std::vector<Device>& devices) {
    const Device& first = devices.front();
    if (first.is_cpu) {
      enter("gcc", outcomes_.gcc.emplace(),
            [&] { return gcc_side(job_, inputs_, pool_of(first), workshop_.builds); });
    } else {
      enter_cuda(*first.cuda_ordinal);
    }
    for (const std::string& package : workshop_.python.packages_for(job_, first)) {
      enter(package, outcomes_.packages[package],
            [&] { return workshop_.python.side(package, job_, inputs_, first); });
    }
    for (const Device& device : devices) {
      for (const Form& form : wanted_forms(run_)) {
        enter_ours(outcomes_.ours.emplace_back(OurOutcome{device, form}));
      }
    }
    race(first.is_cpu);
    return outcomes_;
  }

 private:
  struct Entrant {
    std::unique_ptr<Side> side;
    Outcome& outcome;
    double checked_seconds = 0;
  };

  BufferPool& pool_of(const Device& device) {
    return workshop_.pools.try_emplace(device.id, device).first->second;
  }

  // Makes a side, and checks one call of it.
  void enter(const std::string& name, Outcome& outcome,
             const std::function<std::unique_ptr<Side>()>& make) {
    try {
      if (is_cut_short) {
        throw std::runtime_error("cut short");
      }
      std::unique_ptr<Side> side = make();
      outcome.description = side->description();
      side->reset();
      wait_for_idle_threads();
      const double seconds = side->call();
      side->verify(checker_, name);
      entrants_.push_back({std::move(side), outcome, seconds});
    } catch (const std::exception& error) {
      outcome.seconds.error = error.what();
      has_failure_ = true;
    }
  }

  void enter_cuda(int ordinal) {
    enter("the roof", outcomes_.roof.emplace(),
          [&] { return roof_side(job_, inputs_, ordinal, workshop_.builds); });
    if (has_tuned_cuda(job_)) {
      enter("tuned CUDA", outcomes_.tuned_cuda.emplace(),
            [&] { return tuned_cuda_side(job_, inputs_, ordinal, workshop_.builds); });
    }
  }

  void enter_ours(OurOutcome& outcome) {
    const std::string name = outcome.form.name + (" on " + outcome.device.id);
    OurSide* ours = nullptr;
    enter(name, outcome.tuned, [&] {
      auto side = std::make_unique<OurSide>(job_, inputs_, pool_of(outcome.device), outcome.form,
                                            tune_seconds_of(run_));
      ours = side.get();
      outcome.tuning = side->tuning();
      if (run_.settings.explains) {
        std::fprintf(stderr, "%s %s:\n%s", job_.name.c_str(), name.c_str(),
                     side->explain().c_str());
      }
      return side;
    });
    if (outcome.tuned.seconds.error.empty() && outcome.form.is_judged && outcome.tuning &&
        outcome.tuning->is_finished) {
      enter(name, outcome.untuned.emplace(), [&] { return ours->untuned(); });
    }
  }

  void race(bool is_on_cpu) {
    std::vector<Contender> contenders;
    for (Entrant& entrant : entrants_) {
      const auto sample = [&entrant, is_on_cpu, needs_reset = has_failure_]() mutable {
        // A side that failed may have spoilt the arrays that it shared.
        if (std::exchange(needs_reset, false)) {
          entrant.side->reset();
          entrant.side->call();
        }
        // A CPU's calls are too long to waste the one that was checked.
        const double checked = std::exchange(entrant.checked_seconds, 0);
        return is_on_cpu && checked > 0 ? checked : entrant.side->sample();
      };
      contenders.push_back({.sample = sample, .needs_warm_up = false});
    }
    const Patience patience = is_on_cpu ? kCpuPatience : kCardPatience;
    const std::vector<Measurement> seconds =
        measure(contenders, run_.settings.max_samples,
                {patience.seconds / job_.calls, patience.slow_seconds / job_.calls});
    for (std::size_t i = 0; i < entrants_.size(); ++i) {
      entrants_[i].outcome.seconds = seconds[i];
    }
  }

  const Run& run_;
  const Case& job_;
  Workshop& workshop_;
  Inputs inputs_;
  Checker checker_;
  Outcomes outcomes_;
  std::vector<Entrant> entrants_;
  bool has_failure_ = false;
};

}  // namespace

Outcomes compare(const Run& run, const Case& job, const std::vector<Device>& devices,
                 Workshop& workshop) {
  return Comparison(run, job, workshop).outcomes(devices);
}

}  // namespace pp::bench::stencil

#include "suites/stencil/cuda_sides.hpp"

#include <algorithm>
#include <stdexcept>

#include "harness/timing.hpp"

namespace pp::bench::stencil {
namespace {

// Every candidate gets a few launches, and the best few then take turns with more.
constexpr int kHeatLaunches = 2;
constexpr std::size_t kFinalists = 6;
constexpr int kFinalRounds = 3;
constexpr int kFinalLaunches = 12;

constexpr int kCopiesInSample = 20;

StencilGrid grid_of(const Case& job) {
  return {job.stencil.points, static_cast<int>(job.extents[2]),
          static_cast<int>(job.element_size())};
}

std::vector<StencilKernel> candidates_of(const Case& job) {
  return job.kind == Kind::Fused ? fused_kernels(grid_of(job)) : one_step_kernels(grid_of(job));
}

// For the steps that a fused kernel leaves over.
StencilKernel single_step_of(const Case& job) {
  return one_step_kernels(grid_of(job)).front();
}

std::size_t padded_size(const Case& job) {
  return (job.field_size() + kCopyUnit - 1) / kCopyUnit * kCopyUnit;
}

// Two arrays on the card, and kernels that go from one to the other in turn.
class CudaSide : public Side {
 public:
  void reset() override {
    const CudaCard::Current current(card_);
    card_.upload(in_, input_);
    card_.copy(out_, in_, input_.size());
  }

  void read(std::size_t /*field*/, std::span<std::byte> values) override {
    const CudaCard::Current current(card_);
    card_.download(in_, values);
  }

 protected:
  struct Choice {
    void* function = nullptr;
    int steps = 1;
    StencilKernel::Launch launch;
    std::string name;
    double step_seconds = 0;
  };

  CudaSide(const Case& job, const Inputs& inputs, int ordinal)
      : job_(job), input_(inputs.front()), card_(ordinal) {
    const CudaCard::Current current(card_);
    in_ = card_.allocate(padded_size(job));
    out_ = card_.allocate(padded_size(job));
    CudaSide::reset();
  }

  double time(const Choice& choice, int launches) {
    const CudaCard::Current current(card_);
    int last_argument = choice.launch.last_argument;
    void* arguments[] = {&in_, &out_, &last_argument};
    return seconds_of([&] {
      for (int i = 0; i < launches; ++i) {
        card_.launch(choice.function, choice.launch.shape, arguments);
        std::swap(in_, out_);
      }
      card_.wait();
    });
  }

  Choice fastest_of(const std::vector<StencilKernel>& kernels, Builds& builds) {
    std::vector<Choice> choices;
    std::string first_failure;
    for (const StencilKernel& kernel : kernels) {
      // Another card may lack the shared memory for some.
      try {
        add_choices(kernel, builds.cubin(kernel).get(), choices);
      } catch (const std::runtime_error& error) {
        ++failures_;
        first_failure = first_failure.empty() ? error.what() : first_failure;
      }
    }
    if (choices.empty()) {
      throw std::runtime_error(first_failure);
    }
    std::ranges::sort(choices, {}, &Choice::step_seconds);
    choices.resize(std::min(choices.size(), kFinalists));
    std::vector<Measurement> finals(choices.size());
    for (int round = 0; round < kFinalRounds; ++round) {
      for (std::size_t i = 0; i < choices.size(); ++i) {
        finals[i].samples.push_back(time(choices[i], kFinalLaunches) / choices[i].steps);
      }
    }
    return choices[std::ranges::min_element(finals, {}, &Measurement::median) - finals.begin()];
  }

  std::string describe(const Choice& choice) const {
    return choice.name +
           (failures_ > 0 ? "; kernels that cannot run: " + std::to_string(failures_) : "");
  }

  void poison_output() const {
    const CudaCard::Current current(card_);
    card_.poison(out_, input_.size());
  }

  const Case& job_;

 private:
  void add_choices(const StencilKernel& kernel, const std::string& cubin,
                   std::vector<Choice>& choices) {
    const CudaCard::Current current(card_);
    void* function = card_.function(card_.load_cubin(cubin), "run");
    for (const StencilKernel::Launch& launch : kernel.launches) {
      Choice choice{function, kernel.steps, launch, kernel.name() + ", " + launch.name};
      if (&launch == &kernel.launches.front()) {
        if (launch.shape.shared_bytes > 0) {
          card_.allow_shared_bytes(function, launch.shape.shared_bytes);
        }
        time(choice, 1);
      }
      choice.step_seconds = time(choice, kHeatLaunches) / (kHeatLaunches * choice.steps);
      choices.push_back(choice);
    }
  }

  std::span<const std::byte> input_;
  CudaCard card_;
  void* in_ = nullptr;
  void* out_ = nullptr;
  int failures_ = 0;
};

class RoofSide final : public CudaSide {
 public:
  RoofSide(const Case& job, const Inputs& inputs, int ordinal, Builds& builds)
      : CudaSide(job, inputs, ordinal),
        copy_(fastest_of({copy_kernel(padded_size(job))}, builds)) {}

  std::string description() const override { return describe(copy_); }
  void verify(Checker& checker, const std::string& /*name*/) override {
    checker.check_copy(reader());
  }

  double call() override {
    poison_output();
    return time(copy_, 1) * copies_in_call();
  }

  double sample() override {
    return time(copy_, kCopiesInSample) / kCopiesInSample * copies_in_call();
  }

 private:
  double copies_in_call() const { return job_.steps * job_.stencil.elements_moved / 2.0; }

  Choice copy_;
};

class TunedCudaSide final : public CudaSide {
 public:
  TunedCudaSide(const Case& job, const Inputs& inputs, int ordinal, Builds& builds)
      : CudaSide(job, inputs, ordinal),
        best_(fastest_of(candidates_of(job), builds)),
        single_step_(best_.steps > 1 ? fastest_of({single_step_of(job)}, builds) : best_) {}

  std::string description() const override { return describe(best_); }

  double call() override {
    const double seconds = time(best_, job_.steps / best_.steps);
    return seconds + time(single_step_, job_.steps % best_.steps);
  }

  // It is spared the steps that are left over, and so shows its best rate.
  double sample() override {
    const int launches = (job_.steps * job_.calls + best_.steps / 2) / best_.steps;
    return time(best_, launches) / (launches * best_.steps) * job_.steps;
  }

 private:
  Choice best_;
  Choice single_step_;
};

}  // namespace

void plan_cuda_builds(const Case& job, Builds& builds) {
  builds.cubin(copy_kernel(padded_size(job)));
  if (has_tuned_cuda(job)) {
    builds.cubin(single_step_of(job));
    for (const StencilKernel& kernel : candidates_of(job)) {
      builds.cubin(kernel);
    }
  }
}

std::unique_ptr<Side> roof_side(const Case& job, const Inputs& inputs, int ordinal,
                                Builds& builds) {
  return std::make_unique<RoofSide>(job, inputs, ordinal, builds);
}

std::unique_ptr<Side> tuned_cuda_side(const Case& job, const Inputs& inputs, int ordinal,
                                      Builds& builds) {
  return std::make_unique<TunedCudaSide>(job, inputs, ordinal, builds);
}

}  // namespace pp::bench::stencil

#include "suites/stencil/our_side.hpp"

#include <algorithm>

#include "harness/tuning.hpp"
#include "suites/tune_ahead.hpp"

namespace pp::bench::stencil {
namespace {

Function load(const Case& job, const Device& device, const Form& form) {
  if (form.is_c) {
    return {device, embedded_source(job.stencil.path(".c")), job.stencil.function,
            job.real_definition(), form.fp};
  }
  // The files are written for f32.
  const Source source = embedded_source(job.stencil.path(".stencil"));
  std::string text = source.text;
  for (std::size_t at = 0;
       job.type == PP_TYPE_F64 && (at = text.find("f32")) != std::string::npos;) {
    text.replace(at, 3, "f64");
  }
  return {device, {source.path, text.c_str()}, "run", nullptr, form.fp};
}

pp_statistics statistics_of(pp_context* context) {
  return apps::query<pp_statistics>(pp_context_get_statistics, context);
}

}  // namespace

class OurSide::Untuned final : public Side {
 public:
  explicit Untuned(OurSide& tuned) : tuned_(tuned) {}

  std::string description() const override { return tuned_.description(); }
  void reset() override { tuned_.reset(); }
  void read(std::size_t field, std::span<std::byte> values) override { tuned_.read(field, values); }

  double call() override {
    const TuningMode off(tuned_.context_, PP_TUNING_OFF);
    return tuned_.call();
  }

  double sample() override {
    const TuningMode off(tuned_.context_, PP_TUNING_OFF);
    return tuned_.sample();
  }

 private:
  OurSide& tuned_;
};

OurSide::OurSide(const Case& job, const Inputs& inputs, BufferPool& pool, const Form& form,
                 double tune_seconds)
    : job_(job),
      context_(pool.device().context),
      function_(load(job, pool.device(), form)),
      arrays_(job, inputs, pool, form.is_c),
      arguments_(scalar_arguments(form.is_c)),
      shapes_(arguments_.size(), {job.shape().data(), job.shape().size()}) {
  // The context lists the kernels of the case's other sides too.
  const std::vector<std::string> others = describe_variants(context_);
  check(pp_device_start(pool.device().handle));
  arrays_.reset();
  if (tune_seconds > 0) {
    tuning_ = tune(tune_seconds);
  } else {
    time_calls(1);
  }
  for (const std::string& table : describe_variants(context_)) {
    variants_ += std::ranges::count(others, table) == 0 ? table : "";
  }
}

std::string OurSide::explain() {
  const auto report = apps::create<apps::Report>(pp_report_create);
  time_calls(1, {.flags = PP_CALL_EXPLAIN | PP_CALL_TIME_LOOPS, .report = report.get()});
  return variants_ + describe_loops(report.get());
}

std::unique_ptr<Side> OurSide::untuned() {
  return std::make_unique<Untuned>(*this);
}

// The steps come first, and in C then the extents. The arrays are left for each call to fill in.
std::vector<pp_value> OurSide::scalar_arguments(bool is_c) const {
  std::vector<pp_value> arguments;
  for (std::size_t i = 0; i < function_.count_parameters(); ++i) {
    const pp_parameter parameter = function_.parameter(i);
    const bool is_array = parameter.is_array != 0;
    pp_value& argument = arguments.emplace_back(
        pp_value{is_array ? PP_VALUE_BUFFER : PP_VALUE_SCALAR, parameter.type});
    if (i == 0) {
      argument.as.scalar.i = job_.steps;
    } else if (!is_array) {
      argument.as.scalar = is_c ? pp_scalar{.i = job_.shape()[i - 1]} : parameter.default_value;
    }
  }
  return arguments;
}

double OurSide::time_calls(int count, pp_call_desc call) {
  call.shapes = shapes_.data();
  return seconds_of([&] {
    for (int i = 0; i < count; ++i) {
      auto view = arrays_.views().begin();
      for (pp_value& argument : arguments_) {
        if (argument.kind == PP_VALUE_BUFFER) {
          argument.as.buffer = *view++;
        }
      }
      function_.call_with(arguments_, call);
      arrays_.note_call();
    }
    check(pp_context_finish(context_));
  });
}

Tuning OurSide::tune(double most_seconds) {
  const std::uint64_t earlier_compiles = statistics_of(context_).compiles;
  const Tuned tuned = tune_ahead(context_, most_seconds, 0, [&] { return time_calls(1); });
  return {tuned.seconds, statistics_of(context_).compiles - earlier_compiles, tuned.is_finished};
}

}  // namespace pp::bench::stencil

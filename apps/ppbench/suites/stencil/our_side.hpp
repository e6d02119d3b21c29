// A stencil by perfport, from its .stencil file or from C.
#pragma once

#include <cstdint>
#include <memory>
#include <optional>
#include <string>

#include "harness/function.hpp"
#include "suites/stencil/side.hpp"

namespace pp::bench::stencil {

struct Tuning {
  double seconds = 0;
  std::uint64_t compiles = 0;
  bool is_finished = false;
};

class OurSide final : public Side {
 public:
  // With no seconds for tuning, it only compiles what the cache recommends.
  OurSide(const Case& job, const Inputs& inputs, BufferPool& pool, const Form& form,
          double tune_seconds);

  const std::optional<Tuning>& tuning() const { return tuning_; }
  // Its variants, and the schedule in use.
  std::string explain();
  // The same function with tuning off, for as long as this lives.
  std::unique_ptr<Side> untuned();

  std::string description() const override { return "perfport"; }
  void reset() override { arrays_.reset(); }
  double call() override { return time_calls(1); }
  double sample() override { return time_calls(job_.calls) / job_.calls; }
  void read(std::size_t field, std::span<std::byte> values) override {
    arrays_.read(field, values);
  }

 private:
  class Untuned;

  std::vector<pp_value> scalar_arguments(bool is_c) const;
  double time_calls(int count, pp_call_desc call = {});
  Tuning tune(double most_seconds);

  const Case& job_;
  pp_context* context_;
  Function function_;
  Arrays arrays_;
  std::vector<pp_value> arguments_;
  std::vector<pp_shape> shapes_;
  std::optional<Tuning> tuning_;
  std::string variants_;
};

}  // namespace pp::bench::stencil

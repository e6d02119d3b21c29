// The calls of one run: to verify, to tune, and those that are timed.
#pragma once

#include "options.hpp"
#include "printing.hpp"
#include "summary.hpp"
#include "verification.hpp"

namespace pp::apps {

class Calls {
 public:
  Calls(const Options& options, pp_context* context, pp_function* function, Arguments& arguments,
        Crew& crew, Progress& progress)
      : options_(options),
        context_(context),
        function_(function),
        arguments_(arguments),
        crew_(crew),
        progress_(progress) {}

  void make();
  Summary summarise() const;
  std::string warnings() const;
  const std::string& tuning() const { return tuning_; }

 private:
  void call_once(uint32_t flags, pp_report* report, Printing& printing, bool may_print);
  void verify(pp_report* report, uint32_t flags, Printing& printing);
  void time(const std::function<void()>& call);
  // Copies that it causes are in no total.
  void aside(const std::function<void()>& action);

  const Options& options_;
  pp_context* context_;
  pp_function* function_;
  Arguments& arguments_;
  Crew& crew_;
  Progress& progress_;
  Report report_ = create<Report>(pp_report_create);
  std::vector<pp_value> values_;
  std::vector<pp_shape> shapes_;
  uint64_t calls_to_come_ = 1;

  pp_scalar result_ = {};
  std::vector<double> seconds_;
  uint64_t bytes_aside_ = 0;
  uint64_t resumed_at_ = 0;
  std::string tuning_;
  Verification verification_;
};

}  // namespace pp::apps

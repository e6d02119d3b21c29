#include "calls.hpp"

#include <chrono>

#include "common/tool.hpp"
#include "tune.hpp"

namespace pp::apps {
namespace {

pp_statistics statistics(pp_context* context) {
  return query<pp_statistics>(pp_context_get_statistics, context);
}

}  // namespace

void Calls::make() {
  values_ = arguments_.load(context_, progress_);
  shapes_ = arguments_.shapes();
  Printing printing(progress_, options_.verify);
  const bool is_reference = options_.device == "reference";
  std::optional<Outcome> verified;
  if (options_.verify && !is_reference) {
    aside([&] {
      verify(create<Report>(pp_report_create).get(), 0, printing);
      verified.emplace(context_, arguments_, pp_function_result_type(function_), result_,
                       printing.text());
      arguments_.restore();
    });
  }
  if (options_.tune && !is_reference) {
    const Tunable tunable = {.name = options_.function,
                             .call = [&] { call_once(0, nullptr, printing, false); },
                             .restore = [&] { arguments_.restore(); }};
    aside([&] { tuning_ = tune(context_, tunable, crew_, progress_); });
  }
  const uint32_t flags = options_.times_loops() ? PP_CALL_EXPLAIN | PP_CALL_TIME_LOOPS : 0;
  for (uint64_t index = 0; index < options_.repeat; ++index) {
    const std::string ordinal =
        ", call " + std::to_string(index + 1) + " of " + std::to_string(options_.repeat);
    progress_.set_stage("running " + options_.function + (options_.repeat > 1 ? ordinal : ""));
    if (index > 0) {
      aside([&] { arguments_.restore(); });
    }
    calls_to_come_ = options_.repeat - index;
    if (options_.verify && is_reference && index == 0) {
      time([&] { verify(report_.get(), flags, printing); });
    } else {
      time([&] { call_once(flags, report_.get(), printing, true); });
    }
  }
  if (verified) {
    aside([&] {
      judge_ordinary_call(verified->find_difference(context_, arguments_, result_, printing.text()),
                          verification_);
    });
  }
}

void Calls::call_once(uint32_t flags, pp_report* report, Printing& printing, bool may_print) {
  pp_call_desc call = PP_INIT(pp_call_desc);
  call.arguments = values_.data();
  call.argument_count = values_.size();
  call.shapes = shapes_.data();
  call.device = options_.device.c_str();
  call.flags = flags;
  call.call_count = calls_to_come_;
  call.report = report;
  call.progress = Progress::on_loop;
  call.progress_user = &progress_;
  printing.attach(call);
  printing.begin_call(may_print);
  const pp_checkpoint checkpoint{sizeof checkpoint, options_.checkpoint.c_str(),
                                 options_.checkpoint_steps, &resumed_at_};
  call.checkpoint = options_.checkpoint.empty() ? nullptr : &checkpoint;
  crew_.call(function_, call, arguments_.parts(), &result_);
}

void Calls::verify(pp_report* report, uint32_t flags, Printing& printing) {
  progress_.set_stage("verifying " + options_.function);
  try {
    call_once(flags | PP_CALL_VERIFY, report, printing, true);
  } catch (const Error&) {
    // A warning of a race may be what explains a difference.
    progress_.stop();
    print_diagnostics(crew_.rank() == 0 ? pp_report_warnings(report) : "");
    throw;
  }
  verification_ = {query<pp_verification>(pp_report_get_verification, report),
                   pp_report_warnings(report)};
}

void Calls::time(const std::function<void()>& call) {
  crew_.sum(0);  // so that no time goes to waiting for another process to load
  const auto start = std::chrono::steady_clock::now();
  call();
  check(pp_context_finish(context_));
  const std::chrono::duration<double> elapsed = std::chrono::steady_clock::now() - start;
  seconds_.push_back(elapsed.count());
}

void Calls::aside(const std::function<void()>& action) {
  const uint64_t moved_before = statistics(context_).bytes_moved;
  action();
  check(pp_context_finish(context_));
  bytes_aside_ += statistics(context_).bytes_moved - moved_before;
}

Summary Calls::summarise() const {
  Summary summary = {.function = options_.function,
                     .result_type = pp_function_result_type(function_),
                     .result = result_,
                     .seconds = seconds_,
                     .statistics = statistics(context_),
                     .report = report_.get(),
                     .loops_are_timed = options_.times_loops(),
                     .verification = options_.verify ? &verification_ : nullptr,
                     .resumed_at = resumed_at_};
  summary.statistics.bytes_moved -= bytes_aside_;
  for (size_t index = 0; index < pp_report_count_loops(report_.get()); ++index) {
    summary.loops.push_back(query<pp_loop_report>(pp_report_get_loop, report_.get(), index));
  }
  return summary;
}

// The verified call has met all that the others have.
std::string Calls::warnings() const {
  return options_.verify ? verification_.warnings : pp_report_warnings(report_.get());
}

}  // namespace pp::apps

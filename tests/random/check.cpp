#include "random/check.hpp"

#include <algorithm>
#include <chrono>
#include <optional>
#include <regex>
#include <sstream>
#include <stdexcept>

#include "language/harness/compare.hpp"
#include "language/harness/fill.hpp"
#include "language/variants.hpp"
#include "support/devices.hpp"

namespace pp::test::random {
namespace {

// Adds the seconds of its scope to a total.
class Stopwatch {
 public:
  Stopwatch(Totals& totals, const std::string& what) : total_(totals["seconds " + what]) {}
  Stopwatch(const Stopwatch&) = delete;
  Stopwatch& operator=(const Stopwatch&) = delete;
  ~Stopwatch() { total_ += std::chrono::duration<double>(Clock::now() - start_).count(); }

 private:
  using Clock = std::chrono::steady_clock;

  double& total_;
  Clock::time_point start_ = Clock::now();
};

Context make_context(pp_tuning tuning) {
  const pp_context_desc desc{.struct_size = sizeof desc, .tuning = tuning};
  pp_context* context = nullptr;
  check(pp_context_create(&desc, &context));
  return Context(context);
}

pp_statistics statistics_of(pp_context* context) {
  pp_statistics statistics = PP_INIT(pp_statistics);
  check(pp_context_get_statistics(context, &statistics));
  return statistics;
}

// The language lets `m = m > x ? m : x` fail at a NaN, if its loop cannot run again.
bool is_forgotten_nan(const std::string& error) {
  return error.find("a NaN, or a value too wide") != std::string::npos;
}

// Reasons are counted without their names and numbers.
void count_fusion(const Outcome& outcome, const std::string& device, Totals& totals) {
  static const std::regex reason("time steps not fused: (.*)");
  static const std::regex particular("'\\w+'|(the loop at line )?\\b\\d+");
  std::smatch match;
  if (outcome.explanation.find("steps fused") != std::string::npos) {
    ++totals["runs on " + device + " with time steps fused"];
  } else if (std::regex_search(outcome.explanation, match, reason)) {
    ++totals["runs on " + device + " not fused: " + regex_replace(match.str(1), particular, "_")];
  } else if (has_stencil(outcome)) {
    ++totals["runs on " + device + " with a stencil, at one step a pass"];
  }
}

}  // namespace

Checker::Checker(Words devices) : context_(make_context(PP_TUNING_OFF)) {
  if (devices.empty()) {
    devices = device_ids();
    devices.insert(devices.begin(), "verify");
  }
  for (const std::string& id : devices) {
    verifies_ = verifies_ || id == "verify";
    if (id == "reference" || id == "verify" || id == "auto") {
      targets_.push_back({.id = id == "verify" ? "reference" : id});
    } else if (is_present(id)) {
      targets_.push_back(describe_device(context_.get(), id));
    } else {
      throw std::invalid_argument("this machine has no " + id);
    }
  }
}

OracleLibrary Checker::compile(const std::vector<Case>& cases) {
  const Stopwatch watch(totals_, "in gcc");
  return {cases,
          {"-O0", "-w",
           "-fsanitize=signed-integer-overflow,shift,integer-divide-by-zero,vla-bound,"
           "float-cast-overflow,bounds",
           "-fsanitize-undefined-trap-on-error"}};
}

std::string Checker::check(const Case& program, const OracleLibrary& library, bool tries_variants) {
  const Oracle oracle(program, library);
  std::string wrong;
  try {
    std::optional<Stopwatch> watch(std::in_place, totals_, "loading");
    const Module module = load(context_.get(), program, program.calls.at(0).fp);
    const Entry entry(context_.get(), module.get(), program);
    watch.reset();
    for (auto call = program.calls.begin(); call != program.calls.end() && wrong.empty(); ++call) {
      Call given = *call;
      if (std::ranges::any_of(targets_, &Target::has_loose_fp)) {
        given.values[kNoTinyFloats] = "";
      }
      wrong = check_call(program, entry, oracle, given, tries_variants);
    }
  } catch (const std::runtime_error& error) {
    wrong = std::string("refused\n") + error.what();
  }
  ++totals_["programs"];
  totals_["programs with every variant"] += tries_variants ? 1 : 0;
  totals_["kernels"] = static_cast<double>(statistics_of(context_.get()).compiles);
  totals_["seconds compiling kernels"] = statistics_of(context_.get()).compile_seconds;
  return wrong;
}

std::string Checker::check_call(const Case& program, const Entry& entry, const Oracle& oracle,
                                const Call& call, bool tries_variants) {
  std::optional<Stopwatch> watch(std::in_place, totals_, "in gcc's code");
  Arguments expected(oracle.interface(), call);
  const pp_scalar result = oracle.call(expected, call);
  const std::string where = "in the run at line " + std::to_string(call.line) + ":\n";
  for (const Target& target : targets_) {
    if (!target.takes(call) || (call.fp == PP_FP_EXACT && !target.has_exact_fp)) {
      continue;
    }
    watch.emplace(totals_, "on " + target.id);
    const bool verifies = verifies_ && target.is_reference();
    const Outcome outcome =
        run(entry, oracle, call, target, verifies ? PP_CALL_VERIFY : PP_CALL_EXPLAIN);
    if (is_forgotten_nan(outcome.error)) {
      ++totals_["runs that fail rightly, as a NaN made an extreme depend on the order"];
      continue;
    }
    if (target.declines(outcome.error)) {
      ++totals_["runs that " + target.id + " declines"];
      continue;
    }
    if (outcome.status != PP_OK) {
      return "fails on " + target.id + "\n" + where + outcome.error;
    }
    const std::string wrong =
        difference(oracle.result_type(), result, outcome.result, call.tolerance) +
        difference(expected, outcome.arguments, call.tolerance);
    if (!wrong.empty()) {
      return "wrong on " + target.id + "\n" + where + wrong + outcome.explanation;
    }
    if (outcome.warnings.find("no device can compile") != std::string::npos) {
      return "not compiled for " + target.id + "\n" + where + outcome.warnings;
    }
    if (target.is_reference() || target.id == "auto") {
      continue;
    }
    for (const std::string& schedule : outcome.schedules) {
      ++totals_["loops on " + target.id + " as " + (schedule.empty() ? "fused" : schedule)];
    }
    count_fusion(outcome, target.id, totals_);
    if (tries_variants) {
      watch.emplace(totals_, "on variants");
      tuning_ = tuning_ ? std::move(tuning_) : make_context(PP_TUNING_AHEAD);
      std::string tried;
      const std::string variant = check_variants(tuning_.get(), program, oracle, call, target,
                                                 false, has_stencil(outcome) ? &tried : nullptr);
      if (!variant.empty() && !target.declines(variant)) {
        return "wrong in a variant on " + target.id + "\n" + where + variant;
      }
      std::istringstream names(tried);
      for (std::string name; names >> name;) {
        ++totals_["variants on " + target.id + " as " + name.substr(0, name.find('-'))];
      }
      totals_["kernels of variants"] = static_cast<double>(statistics_of(tuning_.get()).compiles);
    }
  }
  return "";
}

}  // namespace pp::test::random

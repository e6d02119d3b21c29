#include "tune.hpp"

#include <algorithm>
#include <array>
#include <cstdio>
#include <vector>

#include "common/handles.hpp"

namespace pp::apps {
namespace {

// Launches whose shapes do not come again leave trials that will never run. Then either a call
// tries nothing, or each starts races that it cannot finish. A race takes up to 160 launches.
constexpr int kMaxIdleCalls = 4;
constexpr int kMaxCallsWithoutGain = 400;

// A loop on one device, at one size.
struct Finding {
  std::string loop;
  std::string device;
  std::string first;
  std::string best;
  double first_seconds = 0;
  double best_seconds = 0;
  int tried = 0;
  bool is_unfinished = false;
  bool rounds_differently = false;
};

void note_variant(void* user, const pp_variant_info* variant) {
  auto& findings = *static_cast<std::vector<Finding>*>(user);
  if (variant->index == 0) {
    findings.push_back({.loop = variant->kernel,
                        .device = query<pp_device_info>(pp_device_get_info, variant->device).id,
                        .first = variant->name,
                        .first_seconds = variant->median_seconds});
  }
  Finding& finding = findings.back();
  finding.tried += variant->samples > 0 ? 1 : 0;
  finding.is_unfinished = finding.is_unfinished || variant->state == PP_VARIANT_WAITING;
  if (variant->state == PP_VARIANT_IN_USE) {
    finding.best = variant->name;
    finding.best_seconds = variant->median_seconds;
    finding.rounds_differently = (variant->flags & PP_PLAN_ROUNDS_DIFFERENTLY) != 0;
  }
}

std::string fixed(double value, int decimals) {
  std::array<char, 32> text{};
  std::snprintf(text.data(), text.size(), "%.*f", decimals, value);
  return text.data();
}

std::string duration(double seconds) {
  return seconds < 1e-3 ? fixed(seconds * 1e6, 1) + " us" : fixed(seconds * 1e3, 2) + " ms";
}

std::string describe(const Finding& finding) {
  const std::string opening = "  " + finding.loop + " on " + finding.device + ": " + finding.first;
  if (finding.is_unfinished) {
    return opening + " stays; its shape did not come often enough to finish the trials\n";
  }
  if (finding.tried < 2) {
    return opening + " stays; there was no other variant to try\n";
  }
  const std::string among = " of " + std::to_string(finding.tried) + " variants";
  const std::string first = opening + " (" + duration(finding.first_seconds) + ")";
  if (finding.best == finding.first) {
    return first + " stays; none" + among + " is clearly faster\n";
  }
  return first + " -> " + finding.best + " (" + duration(finding.best_seconds) + "), " +
         fixed(finding.first_seconds / finding.best_seconds, 2) + "x, the best" + among +
         (finding.rounds_differently ? "; it groups a floating reduction differently\n" : "\n");
}

// Gives the number of calls.
int call_until_tuned(pp_context* context, const Tunable& function, Crew& crew, Progress& progress) {
  const auto statistics = [&] {
    auto all = query<pp_statistics>(pp_context_get_statistics, context);
    all.trials = crew.sum(all.trials);
    all.trials_left = crew.sum(all.trials_left);
    return all;
  };
  const pp_statistics start = statistics();
  pp_statistics before = start;
  uint64_t least_left = UINT64_MAX;
  double share = 0;
  int calls = 0;
  for (int idle = 0, without_gain = 0;
       idle < kMaxIdleCalls && without_gain < kMaxCallsWithoutGain;) {
    progress.set_stage("tuning " + function.name, share);
    function.call();
    check(pp_context_finish(context));
    function.restore();
    ++calls;
    const pp_statistics now = statistics();
    if (now.trials_left == 0) {
      break;
    }
    idle = now.trials == before.trials ? idle + 1 : 0;
    // Another device brings trials of its own, so the count may rise for a while.
    without_gain = now.trials_left < least_left ? 0 : without_gain + 1;
    least_left = std::min(least_left, now.trials_left);
    const auto done = static_cast<double>(now.trials - start.trials);
    share = std::max(share, done / (done + static_cast<double>(now.trials_left)));
    before = now;
  }
  return calls;
}

}  // namespace

std::string tune(pp_context* context, const Tunable& function, Crew& crew, Progress& progress) {
  pp_tuning mode = 0;
  check(pp_context_get_tuning(context, &mode));
  check(pp_context_set_tuning(context, PP_TUNING_AHEAD));
  const int calls = call_until_tuned(context, function, crew, progress);
  check(pp_context_set_tuning(context, mode));

  std::vector<Finding> findings;
  check(pp_context_list_variants(context, note_variant, &findings));
  std::string text =
      "tuned " + function.name + " in " + std::to_string(calls) +
      (calls == 1 ? " call" : " calls") +
      (findings.empty() ? ": no loop had variants and a shape that repeats\n" : ":\n");
  for (const Finding& finding : findings) {
    text += describe(finding);
  }
  return text;
}

}  // namespace pp::apps

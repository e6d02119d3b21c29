#include "ppinfo/conformance/suite.hpp"

#include <fnmatch.h>

#include "common/tool.hpp"

namespace pp::conformance {
namespace {

constexpr const char* kExitContract =
    "After the device is closed, the process exits with status 0.";
constexpr const char* kExitRemedy =
    "Look at the plugin's threads and static destructors, and at what was printed above.";
constexpr const char* kCrashRemedy =
    "A plugin must fail with a status, and never end its host. Find the call in a debugger.";
constexpr const char* kHangRemedy =
    "If the device is only slow, raise --deadline. Otherwise find the call in a debugger.";
constexpr Check kExits[] = {{"table/exit", kExitContract, kExitRemedy},
                            {"core/exit", kExitContract, kExitRemedy}};

std::string_view group_of(const Check& check) {
  const std::string_view name = check.name;
  return name.substr(0, name.find('/'));
}

bool matches(const Check& check, const std::vector<std::string>& patterns) {
  return std::ranges::any_of(patterns, [&](const std::string& pattern) {
    return fnmatch(pattern.c_str(), check.name, 0) == 0;
  });
}

}  // namespace

std::vector<Check> select_checks(const std::vector<std::string>& only,
                                 const std::vector<std::string>& except) {
  for (const std::vector<std::string>& patterns : {only, except}) {
    for (const std::string& pattern : patterns) {
      if (std::ranges::none_of(all_checks(), [&](auto& c) { return matches(c, {pattern}); })) {
        throw apps::UsageError("no check matches " + apps::quote(pattern) +
                               "; their names are like 'table/fill' and 'core/rounding'");
      }
    }
  }
  std::vector<Check> checks = all_checks();
  std::erase_if(checks, [&](const Check& check) {
    return (!only.empty() && !matches(check, only)) || matches(check, except);
  });
  if (checks.empty()) {
    throw apps::UsageError("--except leaves no check to run");
  }
  return checks;
}

void run_checks(const Subject& subject, std::span<const Check> checks,
                std::chrono::seconds deadline, const std::function<void(const Outcome&)>& report) {
  bool hung = false;
  for (const Check& exit : kExits) {
    std::vector<Check> group(checks.begin(), checks.end());
    std::erase_if(group, [&](const Check& check) { return group_of(check) != group_of(exit); });
    std::span<const Check> left = group;
    while (!left.empty() && !hung) {
      Worker worker(subject, left, deadline);
      for (; !left.empty() && worker.alive(); left = left.subspan(1)) {
        const auto [verdict, detail] = worker.next();
        Outcome outcome{left.front(), verdict, detail};
        if (!worker.alive()) {
          outcome.check.remedy = worker.hung() ? kHangRemedy : kCrashRemedy;
          outcome.debug = {"ppinfo", std::string(kWorkerFlag), subject.id, subject.plugin_file,
                           outcome.check.name};
        }
        report(outcome);
      }
      if (worker.alive()) {
        const auto [verdict, detail] = worker.finish();
        report({exit, verdict, detail});
      }
      hung = worker.hung();
    }
    for (const Check& check : left) {
      report({check, Verdict::kSkipped, "an earlier check hung"});
    }
  }
}

}  // namespace pp::conformance

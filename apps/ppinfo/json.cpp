#include "ppinfo/json.hpp"

#include <nlohmann/json.hpp>

namespace pp::apps {
namespace {

using conformance::Verdict;
using Json = nlohmann::ordered_json;

// Paths and drivers' messages need not be UTF-8.
std::string dump(const Json& json) {
  return json.dump(2, ' ', false, Json::error_handler_t::replace) + "\n";
}

Json route_json(const pp_device_info& route) {
  Json named = Json::object();
  for (const pp_capability& capability : capabilities(route)) {
    named[capability.name] = capability.value;
  }
  return {{"id", route.id},
          {"name", route.name},
          {"plugin", route.plugin},
          {"dialect", route.dialect},
          {"target", route.target},
          {"binary_targets", binary_targets(route)},
          {"no_compiler", route.no_compiler},
          {"driver", route.driver},
          {"memory_bytes", route.memory_bytes},
          {"capabilities", named}};
}

Json outcome_json(const conformance::Outcome& outcome) {
  constexpr const char* kVerdicts[] = {"passed", "failed", "skipped"};
  return {{"name", outcome.check.name},
          {"result", kVerdicts[static_cast<int>(outcome.verdict)]},
          {"detail", outcome.detail},
          {"contract", outcome.check.contract},
          {"remedy", outcome.verdict == Verdict::kFailed ? outcome.check.remedy : ""}};
}

Json measurement_json(const Measurement& row) {
  return {{"unit", row.unit},
          {"measured", row.absent.empty() ? Json(row.value) : Json()},
          {"estimate", row.estimate != 0 ? Json(row.estimate) : Json()},
          {"absent", row.absent}};
}

}  // namespace

std::string as_json(const Inventory& inventory) {
  Json json = {{"version", pp_version()}, {"plugins", Json::array()}, {"devices", Json::array()}};
  for (const pp_plugin_info& plugin : inventory.plugins) {
    json["plugins"].push_back({{"name", plugin.name},
                               {"path", plugin.path},
                               {"usable", plugin.usable != 0},
                               {"reason", plugin.reason},
                               {"remedy", remedy_for(plugin)},
                               {"note", plugin.note}});
  }
  for (const Routes& routes : inventory.hardware) {
    const pp_device_info& best = routes.front();
    Json device = {{"id", best.id},
                   {"name", best.name},
                   {"kind", kind_name(best.kind)},
                   {"memory_bytes", best.memory_bytes}};
    for (const pp_device_info& route : routes) {
      device["routes"].push_back(route_json(route));
    }
    json["devices"].push_back(device);
  }
  return dump(json);
}

std::string as_json(const std::vector<TestResult>& results) {
  Json json = {{"version", pp_version()}, {"devices", Json::array()}};
  for (const TestResult& result : results) {
    Json device = {{"id", result.route.id},
                   {"name", result.route.name},
                   {"passed", result.count(Verdict::kPassed)},
                   {"failed", result.count(Verdict::kFailed)},
                   {"skipped", result.count(Verdict::kSkipped)},
                   {"note", result.note}};
    for (const conformance::Outcome& outcome : result.outcomes) {
      device["checks"].push_back(outcome_json(outcome));
    }
    json["devices"].push_back(device);
  }
  return dump(json);
}

std::string as_json(const std::vector<BenchResult>& results) {
  Json json = {{"version", pp_version()}, {"devices", Json::array()}};
  for (const BenchResult& result : results) {
    Json measurements = Json::object();
    for (const Measurement& row : result.measurements) {
      measurements[row.name] = measurement_json(row);
    }
    json["devices"].push_back({{"id", result.route.id},
                               {"name", result.route.name},
                               {"measurements", measurements},
                               {"error", result.error},
                               {"remedy", result.remedy}});
  }
  return dump(json);
}

}  // namespace pp::apps

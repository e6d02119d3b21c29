#include "summary.hpp"

#include <algorithm>
#include <array>
#include <charconv>
#include <cmath>
#include <nlohmann/json.hpp>

#include "common/median.hpp"
#include "common/split.hpp"
#include "common/units.hpp"
#include "element.hpp"
#include "report/explanation.hpp"
#include "verification.hpp"

namespace pp::apps {
namespace {

using Json = nlohmann::ordered_json;

// The report gives 0 for what it does not know.
Json known(auto figure) {
  return figure != 0 ? Json(figure) : Json();
}

Json result_json(const Summary& summary) {
  if (summary.result_type == PP_TYPE_VOID) {
    return nullptr;
  }
  const pp_scalar& result = summary.result;
  switch (element_type(summary.result_type).kind) {
  case ElementType::kBool:
    return result.u != 0;
  case ElementType::kSigned:
    return result.i;
  case ElementType::kUnsigned:
    return result.u;
  default:
    if (std::isfinite(result.f)) {
      return result.f;
    }
    return std::isnan(result.f) ? "nan" : (result.f > 0 ? "inf" : "-inf");
  }
}

// " on cuda:0 and tbb:0"
std::string devices_text(const Summary& summary) {
  std::vector<std::string> devices;
  std::string text;
  for (const pp_loop_report& loop : summary.loops) {
    if (loop.launches != 0 && std::ranges::count(devices, loop.device) == 0) {
      text += devices.empty() ? " on " : " and ";
      text += devices.emplace_back(loop.device);
    }
  }
  return text;
}

Json candidate_json(const pp_candidate& candidate) {
  Json json = {{"device", candidate.device},
               {"chosen", candidate.chosen != 0},
               {"can_serve", candidate.can_serve != 0},
               {"reason", candidate.reason}};
  if (candidate.can_serve != 0) {
    json["predicted_seconds"] = candidate.predicted_seconds;
    json["run_seconds"] = candidate.run_seconds;
    json["transfer_seconds"] = candidate.transfer_seconds;
    json["startup_seconds"] = candidate.startup_seconds;
    json["company_seconds"] = candidate.company_seconds;
    json["roofline_seconds"] = candidate.roofline_seconds;
    json["measured_seconds"] = known(candidate.measured_seconds);
    json["samples"] = candidate.samples;
  }
  return json;
}

void add_explanation(Json& json, const Visit& visit) {
  const pp_loop_report& loop = visit.loop;
  const bool has_roofline = loop.ceiling != 0 && loop.seconds > 0;
  json["column"] = loop.column;
  json["first_launch"] = loop.first_launch;
  json["fused_launches"] = loop.fused_launches;
  json["fused_line"] = known(loop.fused_line);
  json["seconds"] = loop.seconds;
  json["bytes"] = loop.bytes;
  json["operations"] = loop.operations;
  json["fp64_operations"] = loop.fp64_operations;
  json["bytes_moved"] = loop.bytes_moved;
  json["roofline_share"] = has_roofline ? Json(loop.roofline_seconds / loop.seconds) : Json();
  json["ceiling"] = has_roofline ? Json(ceiling_name(loop.ceiling)) : Json();
  json["schedule"] = loop.schedule;
  json["variants"] = loop.variants;
  json["variants_waiting"] = loop.variants_waiting;
  json["tuning_gain"] = known(loop.tuning_gain);
  json["occupancy"] = known(loop.resources->occupancy);
  json["registers"] = known(loop.resources->registers);
  json["shared_bytes"] = loop.resources->shared_bytes;
  json["spilled_bytes"] = loop.resources->spilled_bytes;
  std::vector<std::string> notes = split(loop.notes, '\n');
  std::erase(notes, "");
  json["notes"] = notes;
  json["explained_launch"] = loop.explained_launch;
  json["candidates"] = Json::array();
  for (const pp_candidate& candidate : visit.candidates) {
    json["candidates"].push_back(candidate_json(candidate));
  }
}

}  // namespace

std::string format_result(const Summary& summary) {
  const Json result = result_json(summary);
  if (result.is_string()) {
    return result.get<std::string>();
  }
  if (summary.result_type == PP_TYPE_F32) {  // without the digits that widening it added
    std::array<char, 32> text{};
    const auto value = static_cast<float>(summary.result.f);
    return {text.data(), std::to_chars(text.data(), text.data() + text.size(), value).ptr};
  }
  return result.dump();
}

std::string format_text(const Summary& summary) {
  std::string text;
  if (summary.verification != nullptr) {
    text = format_verification(*summary.verification);
  }
  if (summary.resumed_at != 0) {
    text += "resumed at step " + std::to_string(summary.resumed_at) + "\n";
  }
  if (summary.result_type != PP_TYPE_VOID) {
    text += "result: " + format_result(summary) + "\n";
  }
  text += summary.function + ": " + format_seconds(median(summary.seconds)) + devices_text(summary);
  if (summary.seconds.size() > 1) {
    text += ", the median of " + std::to_string(summary.seconds.size()) +
            " calls; the first took " + format_seconds(summary.seconds.front());
  }
  if (summary.statistics.compiles != 0) {
    text += " (compiling: " + format_seconds(summary.statistics.compile_seconds) + ")";
  }
  return text + "\n";
}

std::string format_json(const Summary& summary) {
  Json json = {{"result", result_json(summary)},
               {"seconds", median(summary.seconds)},
               {"compiles", summary.statistics.compiles},
               {"bytes_moved", summary.statistics.bytes_moved},
               {"loops", Json::array()},
               {"sequential_loops", Json::array()},
               {"calls", summary.seconds.size()},
               {"first_seconds", summary.seconds.front()},
               {"compile_seconds", summary.statistics.compile_seconds},
               {"startup_seconds", summary.statistics.startup_seconds}};
  if (summary.resumed_at != 0) {
    json["resumed_at"] = summary.resumed_at;
  }
  if (const Verification* verification = summary.verification) {
    const std::optional<bool> agrees = verification->ordinary_call_agrees;
    json["verified"] = {{"launches", verification->figures.launches},
                        {"accesses", verification->figures.accesses},
                        {"values", verification->figures.values},
                        {"open_values", verification->figures.open_values},
                        {"ordinary_call_agrees", agrees ? Json(*agrees) : Json()}};
  }
  for (const Visit& visit : read_visits(summary.report)) {
    const pp_loop_report& loop = visit.loop;
    Json entry = {{"line", loop.line},
                  {"device", loop.device},
                  {"launches", loop.launches},
                  {"file", loop.file}};
    if (summary.loops_are_timed) {
      add_explanation(entry, visit);
    }
    json[loop.is_sequential != 0 ? "sequential_loops" : "loops"].push_back(entry);
  }
  return json.dump(-1, ' ', false, Json::error_handler_t::replace) + "\n";
}

}  // namespace pp::apps

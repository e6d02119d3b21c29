#include "summary.hpp"

#include <algorithm>
#include <array>
#include <charconv>
#include <cmath>
#include <nlohmann/json.hpp>

#include "common/units.hpp"
#include "number.hpp"

namespace pp::apps {
namespace {

using Json = nlohmann::ordered_json;

double median(std::vector<double> values) {
  std::ranges::sort(values);
  return (values[(values.size() - 1) / 2] + values[values.size() / 2]) / 2;
}

Json result_json(const Summary& summary) {
  if (summary.result_type == PP_TYPE_VOID) {
    return nullptr;
  }
  const pp_scalar& result = summary.result;
  switch (element_type({.type = summary.result_type}).kind) {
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

std::string result_text(const Summary& summary) {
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

}  // namespace

std::string format_explanation(const Summary& summary) {
  std::string text;
  for (const pp_loop_report& loop : summary.loops) {
    text += std::string(loop.file) + ":" + std::to_string(loop.line) + ": " +
            (loop.is_sequential != 0 ? "sequential loop" : "loop") + " on " + loop.device + ", " +
            format_count(loop.launches, "launch", "launches");
    if (loop.seconds > 0) {
      text += ", " + format_seconds(loop.seconds);
      if (loop.bytes > 0) {
        text += ", " + format_rate(loop.bytes / loop.seconds, "B");
      }
    }
    text += "\n";
    for (const std::string& line : split(loop.explanation, '\n')) {
      text += line.empty() ? "" : "  " + line + "\n";
    }
  }
  return text;
}

std::string format_text(const Summary& summary) {
  std::string text;
  if (summary.result_type != PP_TYPE_VOID) {
    text = "result: " + result_text(summary) + "\n";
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
  for (const pp_loop_report& loop : summary.loops) {
    Json entry = {{"line", loop.line},
                  {"device", loop.device},
                  {"launches", loop.launches},
                  {"file", loop.file}};
    if (summary.loops_are_timed) {
      entry["seconds"] = loop.seconds;
      entry["bytes"] = loop.bytes;
    }
    json[loop.is_sequential != 0 ? "sequential_loops" : "loops"].push_back(entry);
  }
  return json.dump(-1, ' ', false, Json::error_handler_t::replace) + "\n";
}

}  // namespace pp::apps

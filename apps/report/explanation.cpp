#include "explanation.hpp"

#include <algorithm>
#include <array>
#include <cmath>
#include <span>

#include "common/handles.hpp"
#include "common/split.hpp"
#include "common/table.hpp"
#include "common/units.hpp"

namespace pp::apps {
namespace {

using Story = std::span<const Visit>;
using Lines = std::vector<std::string>;

constexpr size_t kIndent = 13;
constexpr size_t kWidth = 100;

std::string percent(double share) {
  return std::to_string(std::lround(100 * share)) + "%";
}

std::string seconds_or_nothing(double seconds) {
  return seconds > 0 ? format_seconds(seconds) : "";
}

Lines wrap(std::string text) {
  constexpr size_t kRoom = kWidth - kIndent;
  Lines lines;
  while (text.size() > kRoom) {
    const size_t space = text.rfind(' ', kRoom);
    if (space == std::string::npos || space < 2) {
      break;
    }
    lines.push_back(text.substr(0, space));
    text = "  " + text.substr(space + 1);
  }
  lines.push_back(text);
  return lines;
}

std::string section(std::string label, const Lines& lines) {
  std::string text;
  for (const std::string& line : lines) {
    label.resize(kIndent - 2, ' ');
    text += "  " + label + line + "\n";
    label.clear();
  }
  return text;
}

std::string headline(Story story) {
  const pp_loop_report& first = story.front().loop;
  std::string text = std::string(first.file) + ":" + std::to_string(first.line) + ": " +
                     (first.is_sequential != 0 ? "sequential loop" : "loop");
  uint64_t launches = 0;
  double seconds = 0;
  for (const auto& [loop, candidates] : story) {
    const bool is_split =
        std::string_view(loop.notes).find("split among ") != std::string_view::npos;
    text += (&loop == &first ? " on " : is_split ? " and " : ", then ") + std::string(loop.device);
    launches += loop.launches;
    seconds += loop.seconds;
  }
  return text + ", " + format_count(launches, "launch", "launches") +
         (seconds > 0 ? ", " + format_seconds(seconds) : "") + "\n";
}

Lines speed(Story story) {
  Table table({"device", ">from", ">launches", ">each", ">traffic", ">arithmetic", ">roofline",
               "ceiling", ">moved"});
  for (const auto& [loop, candidates] : story) {
    if (loop.seconds <= 0 || loop.ceiling == 0) {
      continue;
    }
    const uint64_t own = loop.launches - loop.fused_launches;
    const bool has_moved = story.size() > 1;
    const double operations = loop.operations + loop.fp64_operations;
    table.add({loop.device, has_moved ? std::to_string(loop.first_launch + 1) : "",
               has_moved ? std::to_string(own) : "",
               format_seconds(loop.seconds / static_cast<double>(own)),
               format_rate(loop.bytes / loop.seconds, "B"),
               operations > 0 ? format_rate(operations / loop.seconds, "op") : "",
               percent(loop.roofline_seconds / loop.seconds), ceiling_name(loop.ceiling),
               format_bytes(static_cast<double>(loop.bytes_moved))});
  }
  return table.lines();
}

Lines placement(Story story) {
  std::vector<const Visit*> visits;
  for (const Visit& visit : story) {
    visits.push_back(&visit);
  }
  std::ranges::sort(visits, {}, [](const Visit* visit) { return visit->loop.explained_launch; });
  Table table({">launch", "device", ">measured", ">predicted", ">+copies", ">+start-up", ">+others",
               "why"});
  for (const Visit* visit : visits) {
    std::string launch = story.size() > 1 ? std::to_string(visit->loop.explained_launch + 1) : "";
    for (const pp_candidate& each : visit->candidates) {
      const std::string reason = each.reason;  // which can end in a compiler's log
      const auto predicted = [&](double seconds) {
        return each.can_serve != 0 ? seconds_or_nothing(seconds) : "";
      };
      table.add({std::exchange(launch, ""), each.device + std::string(each.chosen != 0 ? " *" : ""),
                 seconds_or_nothing(each.measured_seconds), predicted(each.run_seconds),
                 predicted(each.transfer_seconds), predicted(each.startup_seconds),
                 predicted(each.company_seconds), reason.substr(0, reason.find('\n'))});
    }
  }
  return table.lines();
}

std::string schedule(const pp_loop_report& loop) {
  return loop.schedule;
}

std::string tuning(const pp_loop_report& loop) {
  if (loop.variants <= 1) {
    return loop.variants == 1 ? "the default; no other variant has been tried" : "";
  }
  std::string text = "the best of " + std::to_string(loop.variants) + " variants";
  if (loop.variants_waiting > 0) {
    text += " so far, with " + std::to_string(loop.variants_waiting) + " still to try";
  }
  if (loop.tuning_gain > 1) {
    text += "; " + percent(loop.tuning_gain - 1) + " faster than the default";
  }
  return text;
}

std::string occupancy(const pp_loop_report& loop) {
  const pp_resources& used = *loop.resources;
  std::string text;
  const auto add = [&](bool is_known, const std::string& part) {
    text += !is_known ? "" : text.empty() ? part : ", " + part;
  };
  add(used.occupancy > 0, percent(used.occupancy) + " occupancy");
  add(used.registers > 0, format_count(used.registers, "register", "registers") + " a lane");
  add(used.shared_bytes > 0, format_bytes(static_cast<double>(used.shared_bytes)) + " shared");
  add(used.spilled_bytes > 0, format_bytes(static_cast<double>(used.spilled_bytes)) + " spilled");
  return text;
}

std::string notes(const pp_loop_report& loop) {
  return loop.notes;
}

// Says each thing once, and names the devices unless it holds for all.
Lines by_device(Story story, std::string (*describe)(const pp_loop_report&)) {
  struct Fact {
    std::string text;
    std::string devices;
    size_t count = 0;
  };
  std::vector<Fact> facts;
  for (const auto& [loop, candidates] : story) {
    for (const std::string& line : split(describe(loop), '\n')) {
      const auto found = std::ranges::find(facts, line, &Fact::text);
      Fact& fact = found != facts.end() ? *found : facts.emplace_back(Fact{line});
      fact.devices += (fact.count++ > 0 ? ", " : "") + std::string(loop.device);
    }
  }
  Lines lines;
  for (const auto& [text, devices, count] : facts) {
    if (!text.empty()) {
      const Lines wrapped = wrap((count == story.size() ? "" : devices + ": ") + text);
      lines.insert(lines.end(), wrapped.begin(), wrapped.end());
    }
  }
  return lines;
}

}  // namespace

std::vector<Visit> read_visits(const pp_report* report) {
  std::vector<Visit> visits;
  for (size_t index = 0; index < pp_report_count_loops(report); ++index) {
    Visit& visit =
        visits.emplace_back(Visit{query<pp_loop_report>(pp_report_get_loop, report, index)});
    for (size_t rank = 0; rank < visit.loop.candidate_count; ++rank) {
      visit.candidates.push_back(query<pp_candidate>(pp_report_get_candidate, report, index, rank));
    }
  }
  return visits;
}

const char* ceiling_name(pp_ceiling ceiling) {
  constexpr std::array kNames{"", "memory", "fp32", "fp64", "launch"};
  return kNames.at(static_cast<size_t>(ceiling));
}

std::string format_explanation(const std::vector<Visit>& visits) {
  std::string text;
  for (auto first = visits.begin(); first != visits.end();) {
    const auto end = std::find_if(first, visits.end(), [&](const Visit& visit) {
      return visit.loop.line != first->loop.line || visit.loop.column != first->loop.column ||
             std::string_view(visit.loop.file) != first->loop.file;
    });
    const Story story(std::exchange(first, end), end);
    text += headline(story) + section("speed", speed(story)) +
            section("placement", placement(story)) +
            section("schedule", by_device(story, schedule)) +
            section("tuning", by_device(story, tuning)) +
            section("resources", by_device(story, occupancy)) +
            section("notes", by_device(story, notes)) + "\n";
  }
  return text;
}

}  // namespace pp::apps

#include "ppinfo/text.hpp"

#include <cctype>
#include <cstring>

#include "common/shell.hpp"
#include "common/units.hpp"

namespace pp::apps {
namespace {

using conformance::Verdict;

// A capability's name ends in its unit, so those of a third party's plugin read well too.
std::string describe(const pp_capability& capability) {
  const std::string name = capability.name;
  const auto value = static_cast<double>(capability.value);
  const auto without = [&](std::string_view suffix) {
    return name.substr(0, name.size() - suffix.size());
  };
  if (name.ends_with("bytes_per_second")) {
    return without("bytes_per_second") + "bandwidth " + format_rate(value, "B");
  }
  if (name.ends_with("_per_second")) {
    return without("_per_second") + " " + format_rate(value, "op");
  }
  if (name.ends_with("_ns")) {
    return without("_ns") + " " + format_seconds(value * 1e-9);
  }
  if (name.ends_with("_bytes") || name == PP_CAP_MAX_ALLOCATION) {
    return name + " " + format_bytes(value);
  }
  return name + " " + std::to_string(capability.value);
}

bool is_ability(std::string_view name) {
  return name == PP_CAP_FP64 || name == PP_CAP_ATOMICS64 || name == PP_CAP_EXACT_FP ||
         name == PP_CAP_SHUFFLE || name == PP_CAP_HOST_MEMORY;
}

// One labelled list under a route, wrapped to the width of a terminal.
std::string field(const std::string& label, const std::vector<std::string>& items) {
  constexpr size_t kIndent = 18;
  constexpr size_t kWidth = 100;
  std::string text;
  std::string line = "       " + label;
  line.resize(kIndent, ' ');
  for (const std::string& item : items) {
    if (line.size() > kIndent && line.size() + item.size() + 3 > kWidth) {
      text += line + ",\n";
      line.assign(kIndent, ' ');
    }
    line += line.size() > kIndent ? ", " + item : item;
  }
  return items.empty() ? "" : text + line + "\n";
}

std::string route_text(const pp_device_info& route) {
  std::vector<std::string> abilities;
  std::vector<std::string> limits;
  std::vector<std::string> estimates;
  for (const pp_capability& capability : capabilities(route)) {
    const std::string_view name = capability.name;
    if (capability.value == 0) {
      continue;
    }
    if (is_ability(name)) {
      abilities.emplace_back(name);
    } else if (name.ends_with("_per_second") || name.ends_with("_ns")) {
      estimates.push_back(describe(capability));
    } else {
      limits.push_back(describe(capability));
    }
  }
  // The first is its own target.
  const std::vector<std::string> targets = binary_targets(route);
  return std::string("     ") + route.id + "\n" + field("driver", {route.driver}) +
         field("dialect", {route.dialect}) + field("target", {route.target}) +
         field("also loads", {targets.begin() + 1, targets.end()}) + field("abilities", abilities) +
         field("limits", limits) + field("estimates", estimates);
}

// A labelled message, each of whose lines is indented. Nothing if it is empty.
std::string paragraph(size_t indent, const std::string& label, std::string_view message) {
  std::string text;
  std::string start = std::string(indent, ' ') + label + ": ";
  while (!message.empty()) {
    const std::string_view line = message.substr(0, message.find('\n'));
    text.append(start).append(line).append("\n");
    message.remove_prefix(std::min(line.size() + 1, message.size()));
    start.assign(start.size(), ' ');
  }
  return text;
}

std::string plugin_text(const pp_plugin_info& plugin) {
  return std::string("  ") + plugin.name + "  " + plugin.path + "\n" +
         (plugin.usable != 0 ? "     usable\n" : paragraph(5, "not usable", plugin.reason)) +
         paragraph(5, "what to do", remedy_for(plugin)) + paragraph(5, "note", plugin.note);
}

std::string padded(std::string text, size_t width) {
  text.resize(std::max(width, text.size() + 1), ' ');
  return text;
}

std::string quantity(double value, std::string_view unit) {
  return unit == "s" ? format_seconds(value) : format_rate(value, unit == "B/s" ? "B" : "op");
}

}  // namespace

std::string as_text(const Inventory& inventory) {
  std::string text = std::string("perfport ") + pp_version() + "\n\nPlugins\n";
  for (const pp_plugin_info& plugin : inventory.plugins) {
    text += plugin_text(plugin);
  }
  if (inventory.plugins.empty()) {
    text += "  None in PP_PLUGIN_PATH, or in perfport/plugins beside libperfport.so.\n";
    text += "  Install one, such as perfport-plugin-tbb, or name its folder in PP_PLUGIN_PATH.\n";
  }
  text += "\nDevices, best first, each with its routes\n";
  for (size_t rank = 0; rank < inventory.hardware.size(); ++rank) {
    const pp_device_info& best = inventory.hardware[rank].front();
    text += "  " + std::to_string(rank + 1) + ". " + best.name + " (" + kind_name(best.kind) +
            ", " + format_bytes(static_cast<double>(best.memory_bytes)) + ")\n";
    for (const pp_device_info& route : inventory.hardware[rank]) {
      text += route_text(route) + paragraph(7, "runs only bundles", route.no_compiler);
    }
  }
  if (inventory.hardware.empty()) {
    text += "  None. Functions can still run, slowly, with 'pprun --device reference'.\n";
  }
  return text;
}

std::string heading(const pp_device_info& route) {
  return std::string(route.id) + "  " + route.name + "\n";
}

std::string as_text(const conformance::Outcome& outcome) {
  const std::string name = outcome.check.name;
  if (outcome.verdict == Verdict::kPassed) {
    return "  ok       " + name + "\n";
  }
  if (outcome.verdict == Verdict::kSkipped) {
    return paragraph(2, "skipped  " + name, outcome.detail);
  }
  std::string command;
  for (const std::string& word : outcome.debug) {
    command += (command.empty() ? "gdb --args " : " ") + shell_word(word);
  }
  return "  FAILED   " + name + "\n" + paragraph(11, "found", outcome.detail) +
         paragraph(11, "contract", outcome.check.contract) +
         paragraph(11, "what to do", outcome.check.remedy) + paragraph(11, "to debug", command);
}

std::string summary(const TestResult& result) {
  return paragraph(2, "only checks that need no kernel ran", result.note) + result.route.id + ": " +
         std::to_string(result.count(Verdict::kPassed)) + " passed, " +
         std::to_string(result.count(Verdict::kFailed)) + " failed, " +
         std::to_string(result.count(Verdict::kSkipped)) + " skipped\n";
}

std::string as_text(const BenchResult& result) {
  if (!result.error.empty()) {
    return paragraph(2, "not measured", result.error) + paragraph(2, "what to do", result.remedy);
  }
  constexpr size_t kColumn = 16;
  std::string text = padded("", kColumn) + padded("measured", kColumn) + "estimate\n";
  for (const Measurement& row : result.measurements) {
    text += padded(std::string("  ") + row.name, kColumn);
    if (!row.absent.empty()) {
      text += "none: " + row.absent + "\n";
      continue;
    }
    text += padded(quantity(row.value, row.unit), kColumn);
    text += (row.estimate != 0 ? quantity(row.estimate, row.unit) : "-") + "\n";
  }
  return text;
}

}  // namespace pp::apps

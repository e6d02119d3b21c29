#include "harness/report.hpp"

#include <array>
#include <cmath>
#include <nlohmann/json.hpp>
#include <utility>

#include "harness/system.hpp"

namespace pp::bench {
namespace {

using Json = nlohmann::ordered_json;

constexpr const char* kLineFormat = "%-9s %-46s %-9s %10s %10s %-7s %8s %10s  %-19s %s\n";

std::optional<double> value_of(const Figure& figure) {
  return figure.error.empty() ? std::optional(figure.value) : std::nullopt;
}

struct Comparison {
  std::optional<double> ratio;
  std::optional<double> difference;
  std::optional<bool> meets_target;
};

Comparison compare(const Row& row) {
  if (!row.ours.error.empty() || !row.baseline.error.empty()) {
    return {};
  }
  const double ratio = row.ours.value / row.baseline.value;
  const double difference = row.ours.value - row.baseline.value;
  Comparison comparison{ratio, difference};
  if (row.target.least_ratio) {
    comparison.meets_target = ratio >= *row.target.least_ratio;
  } else if (row.target.greatest_ratio || row.target.greatest_difference) {
    comparison.meets_target =
        row.ours.value <= row.target.greatest_ratio.value_or(1) * row.baseline.value +
                              row.target.greatest_difference.value_or(0);
  }
  return comparison;
}

std::string cell(const char* format, std::optional<double> value) {
  if (!value) {
    return "-";
  }
  std::array<char, 32> text{};
  std::snprintf(text.data(), text.size(), format, *value);
  return text.data();
}

std::string target_cell(const Target& target, std::optional<bool> is_met) {
  if (!is_met) {
    return "-";
  }
  std::string text = target.least_ratio ? cell(">= %.2fx", target.least_ratio) : "<=";
  text += target.greatest_ratio ? cell(" %.2fx", target.greatest_ratio) : "";
  text += target.greatest_difference ? cell(" %+g", target.greatest_difference) : "";
  return text + (*is_met ? " met" : " MISSED");
}

template <typename T>
Json or_null(const std::optional<T>& value) {
  return value ? Json(*value) : Json();
}

}  // namespace

Figure scaled(const Measurement& measurement, double factor) {
  if (!measurement.error.empty()) {
    return {.error = measurement.error};
  }
  return {measurement.median() * factor, measurement.samples.size()};
}

Figure gigabytes_per_second(const Measurement& seconds, double bytes) {
  Figure figure = scaled(seconds, 1);
  if (figure.error.empty()) {
    figure.value = bytes / figure.value / 1e9;
  }
  return figure;
}

Figure geometric_mean(const std::vector<Row>& rows, Figure Row::*side) {
  double logarithms = 0;
  for (const Row& row : rows) {
    logarithms += std::log((row.*side).value);
  }
  return {std::exp(logarithms / static_cast<double>(rows.size()))};
}

Report::Report(std::FILE* table, std::vector<Device> devices, bool is_full_size)
    : table_(table), devices_(std::move(devices)), is_full_size_(is_full_size) {
  std::fprintf(table_, "perfport %s, cores: %d\n", pp_version(), core_count());
  for (const Device& device : devices_) {
    std::fprintf(table_, "%s: %s\n", device.id.c_str(), device.name.c_str());
  }
  std::fputs("\n", table_);
  std::fprintf(table_, kLineFormat, "suite", "case", "device", "ours", "baseline", "unit", "ratio",
               "diff", "target", "baseline's name");
  std::fflush(table_);
}

void Report::add(Row row) {
  if (!is_full_size_) {
    row.target = {};
  }
  const Comparison comparison = compare(row);
  std::string remarks = row.baseline_name;
  for (const Equivalent& equivalent : row.equivalents) {
    remarks += cell("; %.2f ", equivalent.value) + equivalent.unit;
  }
  std::fprintf(table_, kLineFormat, row.suite.c_str(), row.name.c_str(), row.device.c_str(),
               cell("%.3f", value_of(row.ours)).c_str(),
               cell("%.3f", value_of(row.baseline)).c_str(), row.unit.c_str(),
               cell("%.3f", comparison.ratio).c_str(), cell("%+.3f", comparison.difference).c_str(),
               target_cell(row.target, comparison.meets_target).c_str(), remarks.c_str());
  std::fflush(table_);

  const std::string subject = row.suite + " " + row.name + " on " + row.device + ": ";
  if (!row.ours.error.empty()) {
    add_error(subject + row.ours.error);
  }
  if (!row.baseline.error.empty()) {
    add_error(subject + "baseline: " + row.baseline.error);
  }
  rows_.push_back(std::move(row));
}

void Report::add_error(const std::string& message) {
  std::fprintf(stderr, "ppbench: error: %s\n", message.c_str());
  errors_.push_back(message);
}

void Report::add_note(const std::string& message) {
  std::fprintf(stderr, "ppbench: note: %s\n", message.c_str());
  notes_.push_back(message);
}

std::string Report::json() const {
  Json devices = Json::array();
  for (const Device& device : devices_) {
    devices.push_back({{"id", device.id}, {"name", device.name}});
  }
  Json rows = Json::array();
  for (const Row& row : rows_) {
    const Comparison comparison = compare(row);
    Json sides = Json::array();
    for (const SideFigure& side : row.sides) {
      sides.push_back({{"name", side.name},
                       {"value", or_null(value_of(side.figure))},
                       {"samples", side.figure.samples},
                       {"ran_on", side.ran_on}});
    }
    Json equivalents = Json::object();
    for (const Equivalent& equivalent : row.equivalents) {
      equivalents[equivalent.unit] = equivalent.value;
    }
    rows.push_back({{"suite", row.suite},
                    {"case", row.name},
                    {"device", row.device},
                    {"unit", row.unit},
                    {"ours", or_null(value_of(row.ours))},
                    {"baseline", or_null(value_of(row.baseline))},
                    {"baseline_name", row.baseline_name},
                    {"ratio", or_null(comparison.ratio)},
                    {"difference", or_null(comparison.difference)},
                    {"target_ratio", or_null(row.target.least_ratio)},
                    {"target_greatest_ratio", or_null(row.target.greatest_ratio)},
                    {"target_difference", or_null(row.target.greatest_difference)},
                    {"target_met", or_null(comparison.meets_target)},
                    {"samples", row.ours.samples},
                    {"baseline_samples", row.baseline.samples},
                    {"sides", sides},
                    {"equivalents", equivalents}});
  }
  const Json document = {{"version", pp_version()}, {"cores", core_count()},
                         {"devices", devices},      {"rows", rows},
                         {"notes", notes_},         {"errors", errors_}};
  return document.dump(2, ' ', false, Json::error_handler_t::replace);
}

}  // namespace pp::bench

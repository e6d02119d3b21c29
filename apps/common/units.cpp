#include "common/units.hpp"

#include <array>
#include <cmath>
#include <cstdio>
#include <initializer_list>

namespace pp::apps {
namespace {

// `value` is in the first unit, and each unit is `step` times the one before.
std::string scale(double value, double step, std::initializer_list<const char*> units) {
  const auto* unit = units.begin();
  while (value >= step && unit + 1 != units.end()) {
    value /= step;
    ++unit;
  }
  const bool is_whole = value >= 100 || value == std::floor(value);
  const int decimals = is_whole ? 0 : (value >= 10 ? 1 : 2);
  std::array<char, 64> text{};
  std::snprintf(text.data(), text.size(), "%.*f %s", decimals, value, *unit);
  return text.data();
}

}  // namespace

std::string format_bytes(double bytes) {
  return scale(bytes, 1024, {"B", "KiB", "MiB", "GiB", "TiB", "PiB", "EiB"});
}

std::string format_seconds(double seconds) {
  return scale(seconds * 1e9, 1000, {"ns", "us", "ms", "s"});
}

std::string format_rate(double amount, const char* of_unit) {
  return scale(amount, 1000, {"", "k", "M", "G", "T", "P"}) + of_unit + "/s";
}

std::string format_count(unsigned long long count, const char* singular, const char* plural) {
  return std::to_string(count) + " " + (count == 1 ? singular : plural);
}

}  // namespace pp::apps

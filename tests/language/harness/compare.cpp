#include "language/harness/compare.hpp"

#include <algorithm>
#include <cmath>
#include <cstring>
#include <limits>
#include <sstream>
#include <type_traits>

#include "language/harness/types.hpp"

namespace pp::test {
namespace {

constexpr std::size_t kMostShown = 5;

template <typename T>
bool agree(T expected, T actual, double tolerance) {
  if constexpr (std::is_floating_point_v<T>) {
    if (std::isnan(expected)) {
      return std::isnan(actual);
    }
    if (tolerance == 0 || std::isinf(expected)) {
      return expected == actual && std::signbit(expected) == std::signbit(actual);
    }
    return std::abs(expected - actual) <= tolerance * std::max<T>(1, std::abs(expected));
  } else {
    return expected == actual;
  }
}

template <typename T>
std::string describe(const std::string& what, T expected, T actual) {
  std::ostringstream text;
  text.precision(std::numeric_limits<T>::max_digits10);
  text << what << " is " << +actual << ", expected " << +expected << "\n";
  return text.str();
}

template <typename T>
std::string element_differences(const Block& expected, const Block& actual, double tolerance) {
  const auto* want = reinterpret_cast<const T*>(expected.elements().data());
  const auto* got = reinterpret_cast<const T*>(actual.elements().data());
  const std::size_t count = expected.elements().size() / sizeof(T);
  std::string text;
  std::size_t wrong = 0;
  for (std::size_t i = 0; i < count; ++i) {
    if (!agree(want[i], got[i], tolerance) && ++wrong <= kMostShown) {
      text += describe(actual.name() + "[" + std::to_string(i) + "]", want[i], got[i]);
    }
  }
  if (wrong > kMostShown) {
    text += std::to_string(wrong) + " of " + std::to_string(count) + " elements differ\n";
  }
  return text;
}

}  // namespace

std::string difference(pp_type type, pp_scalar expected, pp_scalar actual, double tolerance) {
  if (type == PP_TYPE_VOID) {
    return "";
  }
  if (is_floating(type)) {
    return agree(expected.f, actual.f, tolerance) ? "" : describe("result", expected.f, actual.f);
  }
  return expected.i == actual.i ? "" : describe("result", expected.i, actual.i);
}

std::string difference(const Block& expected, const Block& actual, double tolerance) {
  std::string text =
      actual.guards_are_intact() ? "" : "a guard zone of " + actual.name() + " was written\n";
  const std::span<std::byte> bytes = expected.elements();
  if (std::memcmp(bytes.data(), actual.elements().data(), bytes.size()) != 0) {
    text += visit_type(expected.type(), [&]<typename T>(T) {
      return element_differences<T>(expected, actual, tolerance);
    });
  }
  return text;
}

std::string difference(const Arguments& expected, const Arguments& actual, double tolerance) {
  std::string text;
  for (std::size_t i = 0; i < expected.blocks.size(); ++i) {
    text += difference(expected.blocks[i], actual.blocks[i], tolerance);
  }
  return text;
}

}  // namespace pp::test

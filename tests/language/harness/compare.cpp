#include "language/harness/compare.hpp"

#include <algorithm>
#include <cmath>
#include <cstring>
#include <limits>
#include <sstream>
#include <type_traits>

#include "language/harness/case_file.hpp"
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
    if (tolerance == kEitherZero) {
      return expected == actual;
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

std::string subscript(std::size_t index) {
  return "[" + std::to_string(index) + "]";
}

// Padding is not compared, since C leaves it open what a store does to it.
template <typename T>
std::string field_differences(const Block& expected, const Block& actual, const Field& field,
                              double tolerance) {
  const std::size_t size = expected.layout().size;
  const std::size_t count = expected.elements().size() / size * field.count;
  const std::byte* expected_bytes = expected.elements().data() + field.offset;
  const std::byte* actual_bytes = actual.elements().data() + field.offset;
  std::string text;
  std::size_t wrong = 0;
  for (std::size_t i = 0; i < count; ++i) {
    const std::size_t offset = i / field.count * size + i % field.count * sizeof(T);
    const T want = *reinterpret_cast<const T*>(expected_bytes + offset);
    const T got = *reinterpret_cast<const T*>(actual_bytes + offset);
    if (!agree(want, got, tolerance) && ++wrong <= kMostShown) {
      text += describe(actual.name() + subscript(i / field.count) + field.path +
                           (field.count > 1 ? subscript(i % field.count) : ""),
                       want, got);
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
    for (const Field& field : expected.layout().fields) {
      text += visit_type(field.type, [&]<typename T>(T) {
        return field_differences<T>(expected, actual, field, tolerance);
      });
    }
  }
  return text;
}

std::string difference(const Arguments& expected, const Arguments& actual, double tolerance) {
  std::string text;
  for (std::size_t i = 0; i < expected.blocks.size(); ++i) {
    text += difference(expected.blocks[i], actual.blocks[i], tolerance);
  }
  for (std::size_t i = 0; i < expected.printed.size(); ++i) {
    if (expected.printed[i] != actual.printed[i]) {
      text += std::string(i == 0 ? "stdout" : "stderr") + " is\n" + actual.printed[i] +
              "\nexpected\n" + expected.printed[i] + "\n";
    }
  }
  return text;
}

}  // namespace pp::test

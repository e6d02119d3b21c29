#include "language/harness/fill.hpp"

#include <algorithm>
#include <cmath>
#include <cstring>
#include <initializer_list>
#include <limits>
#include <numeric>
#include <stdexcept>
#include <string_view>
#include <type_traits>
#include <vector>

#include "language/harness/draws.hpp"
#include "language/harness/expression.hpp"
#include "language/harness/types.hpp"

namespace pp::test {
namespace {

struct Pattern {
  std::string kind;
  std::string low;
  std::string high;
  std::string extra;  // Such as "+nan+inf".
};

Pattern parse_pattern(const std::string& text) {
  const std::size_t open = text.find('(');
  if (open == std::string::npos) {
    return {.kind = text};
  }
  const std::size_t close = text.rfind(')');
  const std::string bounds = text.substr(open + 1, close - open - 1);
  const std::size_t comma = bounds.find(',');
  return {.kind = text.substr(0, open),
          .low = bounds.substr(0, comma),
          .high = comma == std::string::npos ? bounds : bounds.substr(comma + 1),
          .extra = text.substr(close + 1)};
}

// Eight bytes a draw, since these are the arrays that run to gigabytes.
void fill_bits(std::span<std::byte> bytes, Draws& draws) {
  std::uint64_t bits = 0;
  for (; bytes.size() >= sizeof bits; bytes = bytes.subspan(sizeof bits)) {
    bits = draws.bits();
    std::memcpy(bytes.data(), &bits, sizeof bits);
  }
  for (std::byte& byte : bytes) {
    byte = static_cast<std::byte>(draws.bits());
  }
}

template <typename T>
void draw_reals(std::span<T> elements, double low, double high, Draws& draws) {
  for (T& element : elements) {
    element = static_cast<T>(draws.real(low, high));
  }
}

template <typename T>
void sprinkle_special_values(std::span<T> elements, Draws& draws) {
  using Limits = std::numeric_limits<T>;
  std::vector<T> special = {0, 1, static_cast<T>(-1), Limits::lowest(), Limits::max()};
  if constexpr (std::is_floating_point_v<T>) {
    special.insert(special.end(), {Limits::quiet_NaN(), Limits::infinity(), -Limits::infinity(),
                                   -T{0}, Limits::min(), Limits::min() / 3, Limits::denorm_min()});
  }
  for (T& element : elements) {
    if (draws.bits() % 2 == 0) {
      element = special[draws.bits() % special.size()];
    }
  }
}

// Some arrays get few, so that not every sum over one is a NaN.
template <typename T>
void sprinkle_extras(std::span<T> elements, std::string_view extra, Draws& draws) {
  using Limits = std::numeric_limits<T>;
  std::vector<T> extras;
  const auto take = [&](std::string_view word, std::initializer_list<T> meant) {
    if (extra.starts_with(word)) {
      extra.remove_prefix(word.size());
      extras.insert(extras.end(), meant);
    }
  };
  if constexpr (std::is_floating_point_v<T>) {
    take("+nan", {Limits::quiet_NaN(), -Limits::quiet_NaN()});
    take("+inf", {Limits::infinity(), -Limits::infinity()});
    take("+tiny", {Limits::min(), Limits::min() / -3, Limits::denorm_min(), -T{0}});
  }
  if (!extra.empty()) {
    throw std::invalid_argument("a fill cannot end in " + std::string(extra));
  }
  const std::uint64_t one_in = 2U << (2 * (draws.bits() % 4));
  for (T& element : elements) {
    if (draws.bits() % one_in == 0) {
      element = extras[draws.bits() % extras.size()];
    }
  }
}

template <typename T>
void fill_typed(std::span<T> elements, const Pattern& pattern, const Values& values, Draws& draws) {
  constexpr bool kFloating = std::is_floating_point_v<T>;
  const std::string& kind = pattern.kind;
  if (kind == "special" || (kind == "random" && pattern.low.empty())) {
    if (kFloating) {
      draw_reals(elements, -1, 1, draws);
    } else {
      fill_bits(std::as_writable_bytes(elements), draws);
    }
  } else if (kFloating && kind == "random") {
    draw_reals(elements, std::stod(pattern.low), std::stod(pattern.high), draws);
  } else if (kFloating && kind == "all") {
    std::fill(elements.begin(), elements.end(), static_cast<T>(std::stod(pattern.low)));
  } else if (kind == "permutation") {
    std::iota(elements.begin(), elements.end(), T{0});
    for (std::size_t i = elements.size(); i > 1; --i) {
      std::swap(elements[i - 1], elements[draws.bits() % i]);
    }
  } else if (kind == "random" || kind == "whole" || kind == "all" || kind == "sorted") {
    const std::int64_t low = evaluate(pattern.low, values);
    const std::int64_t high = std::max(low, evaluate(pattern.high, values));
    for (T& element : elements) {
      element = static_cast<T>(draws.between(low, high));
    }
    if (kind == "sorted" && !elements.empty()) {
      std::sort(elements.begin(), elements.end());
      elements.back() = static_cast<T>(high);
      elements.front() = static_cast<T>(low);
    }
  } else {
    throw std::invalid_argument("unknown fill " + kind);
  }
  if (kind == "special") {
    sprinkle_special_values(elements, draws);
  }
  if (!pattern.extra.empty()) {
    sprinkle_extras(elements, pattern.extra, draws);
  }
  if constexpr (std::is_same_v<T, float>) {
    if (values.contains(kNoTinyFloats)) {
      std::ranges::replace_if(
          elements,
          [](T value) { return value != 0 && std::abs(value) <= std::numeric_limits<T>::min(); },
          T{0.25});
    }
  }
}

}  // namespace

void fill(std::span<std::byte> bytes, pp_type type, const std::string& pattern,
          const Values& values, std::uint64_t seed) {
  if (pattern == "poison") {
    std::fill(bytes.begin(), bytes.end(), kPoison);
    return;
  }
  const bool any_bool = type == PP_TYPE_BOOL && (pattern == "random" || pattern == "special");
  const Pattern parsed = parse_pattern(any_bool ? "random(0,1)" : pattern);
  Draws draws(seed);
  visit_type(type, [&]<typename T>(T) {
    fill_typed(std::span(reinterpret_cast<T*>(bytes.data()), bytes.size() / sizeof(T)), parsed,
               values, draws);
  });
}

}  // namespace pp::test

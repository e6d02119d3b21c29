#include "element.hpp"

#include <algorithm>
#include <array>
#include <charconv>
#include <cmath>
#include <cstdint>
#include <cstring>
#include <stdexcept>
#include <type_traits>

namespace pp::apps {
namespace {

// Files can hold these two, and no parameter has them: a bool of any bit pattern, and a float16.
struct Flag {
  uint8_t bits;
  explicit operator Number() const { return bits != 0 ? 1 : 0; }
};

struct Half {
  uint16_t bits;
  explicit operator Number() const {
    const int exponent = (bits >> 10) & 31;
    const int fraction = bits & 1023;
    float magnitude = fraction == 0 ? INFINITY : NAN;
    if (exponent != 31) {
      const auto significand = static_cast<float>(exponent == 0 ? fraction : fraction + 1024);
      magnitude = std::ldexp(significand, std::max(exponent, 1) - 25);
    }
    return (bits >> 15) != 0 ? -magnitude : magnitude;
  }
};

// Calls `visitor` with a zero of the C++ type that stands for a parameter's type.
template <typename Visitor>
auto visit(ElementType type, const Visitor& visitor) {
  if (type.kind == ElementType::kBool) {
    return visitor(false);
  }
  if (type.kind == ElementType::kFloat) {
    return type.size == 4 ? visitor(0.0F) : visitor(0.0);
  }
  const bool is_signed = type.kind == ElementType::kSigned;
  switch (type.size) {
  case 1:
    return is_signed ? visitor(int8_t{}) : visitor(uint8_t{});
  case 2:
    return is_signed ? visitor(int16_t{}) : visitor(uint16_t{});
  case 4:
    return is_signed ? visitor(int32_t{}) : visitor(uint32_t{});
  default:
    return is_signed ? visitor(int64_t{}) : visitor(uint64_t{});
  }
}

void widen(const std::byte* source, ElementType from, Number* numbers, size_t count) {
  const auto widen_as = [&](auto element) {
    for (size_t index = 0; index < count; ++index) {
      std::memcpy(&element, source + index * sizeof element, sizeof element);
      numbers[index] = static_cast<Number>(element);
    }
  };
  if (from.kind == ElementType::kBool) {
    widen_as(Flag{});
  } else if (from.kind == ElementType::kFloat && from.size == 2) {
    widen_as(Half{});
  } else {
    visit(from, widen_as);
  }
}

template <typename T>
bool holds(Number value) {
  if (std::is_floating_point_v<T> && !std::isfinite(value)) {
    return true;
  }
  return value >= std::numeric_limits<T>::lowest() && value <= std::numeric_limits<T>::max() &&
         static_cast<T>(value) == value;
}

// Gives the number of values stored, stopping at the first that would change.
size_t narrow(const Number* numbers, std::byte* destination, ElementType to, size_t count) {
  return visit(to, [&](auto element) {
    size_t index = 0;
    for (; index < count && holds<decltype(element)>(numbers[index]); ++index) {
      element = static_cast<decltype(element)>(numbers[index]);
      std::memcpy(destination + index * sizeof element, &element, sizeof element);
    }
    return index;
  });
}

}  // namespace

ElementType element_type(const pp_parameter& parameter) {
  static constexpr std::array<ElementType, PP_TYPE_F64 - PP_TYPE_BOOL + 1> kTypes = {{
      {ElementType::kBool, 1},
      {ElementType::kSigned, 1},
      {ElementType::kUnsigned, 1},
      {ElementType::kSigned, 2},
      {ElementType::kUnsigned, 2},
      {ElementType::kSigned, 4},
      {ElementType::kUnsigned, 4},
      {ElementType::kSigned, 8},
      {ElementType::kUnsigned, 8},
      {ElementType::kFloat, 4},
      {ElementType::kFloat, 8},
  }};
  ElementType type = kTypes.at(parameter.type - PP_TYPE_BOOL);
  type.is_plain_char = parameter.is_plain_char != 0;
  return type;
}

std::string c_name(ElementType type) {
  if (type.kind == ElementType::kBool) {
    return "bool";
  }
  if (type.kind == ElementType::kFloat) {
    return type.size == 4 ? "float" : "double";
  }
  const std::string sign = type.kind == ElementType::kUnsigned ? "unsigned " : "";
  switch (type.size) {
  case 1:
    return type.is_plain_char ? "char" : (sign.empty() ? "signed char" : "unsigned char");
  case 2:
    return sign + "short";
  case 4:
    return sign + "int";
  default:
    return sign + "long";
  }
}

std::string numpy_name(ElementType type) {
  const std::string bits = std::to_string(type.size * 8);
  switch (type.kind) {
  case ElementType::kBool:
    return "bool";
  case ElementType::kSigned:
    return "int" + bits;
  case ElementType::kUnsigned:
    return "uint" + bits;
  default:
    return "float" + bits;
  }
}

Number lowest(ElementType type) {
  return visit(type,
               [](auto zero) -> Number { return std::numeric_limits<decltype(zero)>::lowest(); });
}

Number highest(ElementType type) {
  return visit(type,
               [](auto zero) -> Number { return std::numeric_limits<decltype(zero)>::max(); });
}

std::string format_number(Number value) {
  std::array<char, 64> text{};
  char* const first = text.data();
  char* const last = first + text.size();
  if (value == std::floor(value) && std::abs(value) < 0x1p64L) {
    return {first, std::to_chars(first, last, value, std::chars_format::fixed).ptr};
  }
  return {first, std::to_chars(first, last, static_cast<double>(value)).ptr};
}

void store_number(Number value, ElementType type, std::byte* element) {
  narrow(&value, element, type, 1);
}

bool needs_no_conversion(ElementType from, ElementType to) {
  return (from.stored_like(to) && from.kind != ElementType::kBool) ||
         (from.holds_bytes() && to.holds_bytes());
}

void convert(const std::byte* source, ElementType from, std::byte* destination, ElementType to,
             size_t count) {
  if (needs_no_conversion(from, to)) {
    std::memcpy(destination, source, count * to.size);
    return;
  }
  std::array<Number, 512> numbers{};
  for (size_t first = 0; first < count; first += numbers.size()) {
    const size_t batch = std::min(numbers.size(), count - first);
    widen(source + first * from.size, from, numbers.data(), batch);
    const size_t stored = narrow(numbers.data(), destination + first * to.size, to, batch);
    if (stored != batch) {
      throw std::runtime_error("its " + numpy_name(from) + " value " +
                               format_number(numbers[stored]) + " cannot be converted to " +
                               c_name(to) + " without loss; save the data as " + numpy_name(to) +
                               ", or change the parameter's type");
    }
  }
}

}  // namespace pp::apps

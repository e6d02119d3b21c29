#include "element.hpp"

#include <algorithm>
#include <array>
#include <charconv>
#include <cmath>
#include <cstdint>
#include <cstring>
#include <stdexcept>
#include <type_traits>

#include "record.hpp"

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
auto visit(const ElementType& type, const Visitor& visitor) {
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

void widen(const std::byte* source, const ElementType& from, Number* numbers, size_t count) {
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
size_t narrow(const Number* numbers, std::byte* destination, const ElementType& to, size_t count) {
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

bool ElementType::stored_like(const ElementType& other) const {
  return kind == other.kind && size == other.size &&
         (!record || record->name == other.record->name);
}

ElementType element_type(pp_type number, bool is_plain_char) {
  static const std::array<ElementType, PP_TYPE_F64 - PP_TYPE_BOOL + 1> kTypes = {{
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
  ElementType type = kTypes.at(number - PP_TYPE_BOOL);
  type.is_plain_char = is_plain_char;
  return type;
}

std::string c_name(const ElementType& type) {
  if (type.record) {
    return type.record->name;
  }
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

std::string numpy_name(const ElementType& type) {
  const std::string bits = std::to_string(type.size * 8);
  switch (type.kind) {
  case ElementType::kBool:
    return "bool";
  case ElementType::kSigned:
    return "int" + bits;
  case ElementType::kUnsigned:
    return "uint" + bits;
  case ElementType::kRecord:
    return "records of " + std::to_string(type.size) + " bytes";
  default:
    return "float" + bits;
  }
}

Number lowest(const ElementType& type) {
  return visit(type,
               [](auto zero) -> Number { return std::numeric_limits<decltype(zero)>::lowest(); });
}

Number highest(const ElementType& type) {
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

void store_number(Number value, const ElementType& type, std::byte* element) {
  narrow(&value, element, type, 1);
}

Number load_number(const std::byte* element, const ElementType& type) {
  Number value = 0;
  widen(element, type, &value, 1);
  return value;
}

std::vector<std::byte> scalar_bytes(pp_scalar scalar, const ElementType& type) {
  std::vector<std::byte> bytes(type.size);
  const Number value = type.kind == ElementType::kFloat    ? static_cast<Number>(scalar.f)
                       : type.kind == ElementType::kSigned ? static_cast<Number>(scalar.i)
                                                           : static_cast<Number>(scalar.u);
  store_number(value, type, bytes.data());
  return bytes;
}

bool needs_no_conversion(const ElementType& from, const ElementType& to) {
  return (from.stored_like(to) && from.kind != ElementType::kBool) ||
         (from.holds_bytes() && to.holds_bytes());
}

void convert(const std::byte* source, const ElementType& from, std::byte* destination,
             const ElementType& to, size_t count) {
  if (needs_no_conversion(from, to)) {
    std::memcpy(destination, source, count * to.size);
    return;
  }
  std::array<Number, 512> numbers;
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

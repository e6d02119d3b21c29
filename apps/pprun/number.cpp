#include "number.hpp"

#include <cerrno>
#include <cfenv>
#include <cmath>
#include <cstdlib>

#include "common/tool.hpp"

namespace pp::apps {
namespace {

std::string as_digits(const std::string& text) {
  if (text == "true" || text == "false") {
    return text == "true" ? "1" : "0";
  }
  return text;
}

Number read_rounded(const std::string& digits, int direction) {
  const int previous = std::fegetround();
  std::fesetround(direction);
  const Number value = std::strtold(digits.c_str(), nullptr);
  std::fesetround(previous);
  return value;
}

Number parse_integer(const std::string& digits, const ElementType& type) {
  // The text is exactly a Number only if it rounds up and down to the same one.
  const Number below = read_rounded(digits, FE_DOWNWARD);
  const Number above = read_rounded(digits, FE_UPWARD);
  if (below < lowest(type) || above > highest(type)) {
    throw UsageError(digits + " is outside the range of " + c_name(type) + ", " +
                     format_number(lowest(type)) + " to " + format_number(highest(type)));
  }
  if (below != above || below != std::floor(below)) {
    throw UsageError(digits + " is not a whole number");
  }
  return below;
}

Number parse_floating(const std::string& digits, const ElementType& type) {
  errno = 0;
  const double value =
      type.size == 4 ? std::strtof(digits.c_str(), nullptr) : std::strtod(digits.c_str(), nullptr);
  if (errno == ERANGE && (value == 0 || std::isinf(value))) {
    throw UsageError(digits + " is too " + (value == 0 ? "small" : "large") + " for " +
                     c_name(type));
  }
  return value;
}

}  // namespace

bool is_number(const std::string& text) {
  const std::string digits = as_digits(text);
  char* end = nullptr;
  std::strtold(digits.c_str(), &end);
  return !digits.empty() && *end == '\0';
}

Number parse_number(const std::string& text, const ElementType& type) {
  if (!is_number(text)) {
    throw UsageError(quote(text) + " is not a number");
  }
  return type.kind == ElementType::kFloat ? parse_floating(as_digits(text), type)
                                          : parse_integer(as_digits(text), type);
}

}  // namespace pp::apps

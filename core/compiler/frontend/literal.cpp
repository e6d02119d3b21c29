#include "frontend/literal.hpp"

#include <charconv>
#include <clocale>
#include <cstdlib>

#include "frontend/token.hpp"

namespace pp::compiler::frontend {
namespace {

std::string lower_case(std::string_view text) {
  std::string lower(text);
  for (char& letter : lower) {
    letter = letter >= 'A' && letter <= 'Z' ? static_cast<char>(letter | ' ') : letter;
  }
  return lower;
}

[[noreturn]] void invalid_number(std::string_view text, const Position& position) {
  throw SourceError(position,
                    cat('\'', text.substr(0, 40),
                        "' is not a valid number; check its suffix, and that no 0 makes it octal"));
}

Expr floating_literal(const std::string& text, const Position& position) {
  // Unlike from_chars, strtod rounds what is out of range to zero or infinity, as gcc does.
  static const locale_t c_locale = newlocale(LC_ALL_MASK, "C", nullptr);
  char* end = nullptr;
  const double value = strtod_l(text.c_str(), &end, c_locale);
  const std::string_view suffix = end;
  if (suffix == "l") {
    throw SourceError(position, "a 'long double' literal is not supported; remove the L");
  }
  if (is_among(suffix, "i fi if j")) {
    throw SourceError(position,
                      "complex numbers are not supported; keep the two parts in a struct");
  }
  if ((!suffix.empty() && suffix != "f") ||
      (text.starts_with("0x") && text.find('p') == std::string::npos)) {
    invalid_number(text, position);
  }
  return suffix.empty() ? floating(value, Type::F64)
                        : floating(strtof_l(text.c_str(), nullptr, c_locale), Type::F32);
}

bool is_floating(std::string_view text) {
  return text.find_first_of(text.starts_with("0x") ? ".p" : ".e") != std::string_view::npos;
}

Expr integer_literal(const std::string& text, bool in_condition, const Position& position) {
  const int base = text.starts_with("0x")   ? 16
                   : text.starts_with("0b") ? 2
                   : text[0] == '0'         ? 8
                                            : 10;
  uint64_t value = 0;
  const char* digits = text.data() + (base == 16 || base == 2 ? 2 : 0);
  const auto [end, error] = std::from_chars(digits, text.data() + text.size(), value, base);
  const std::string_view suffix = end;
  if (error == std::errc::invalid_argument ||
      (!suffix.empty() && !is_among(suffix, "u l ul lu ll ull llu"))) {
    invalid_number(text, position);
  }
  const bool is_unsigned = suffix.find('u') != std::string_view::npos;
  const bool is_long = in_condition || suffix.find('l') != std::string_view::npos;
  const bool may_be_unsigned = in_condition || is_unsigned || base != 10;
  if (error != std::errc() || (!may_be_unsigned && value > INT64_MAX)) {
    throw SourceError(position, cat('\'', text.substr(0, 40),
                                    "' is too large for its type; write it as a floating number"));
  }
  const Type type = !is_long && !is_unsigned && value <= INT32_MAX       ? Type::I32
                    : !is_long && may_be_unsigned && value <= UINT32_MAX ? Type::U32
                    : !is_unsigned && value <= INT64_MAX                 ? Type::I64
                                                                         : Type::U64;
  return constant(type, {.u = value});
}

// What stands between the quotes.
std::optional<std::string> unescaped(std::string_view quoted) {
  constexpr std::string_view kEscapes = "abefnrtv\\'\"?%";
  constexpr std::string_view kEscaped = "\a\b\x1b\f\n\r\t\v\\'\"?%";
  std::string bytes;
  for (std::string_view rest = quoted.substr(1, quoted.size() - 2); !rest.empty();) {
    if (rest[0] != '\\' || rest.size() == 1) {
      bytes += rest[0];
      rest.remove_prefix(1);
    } else if (const size_t escape = kEscapes.find(rest[1]); escape != std::string_view::npos) {
      bytes += kEscaped[escape];
      rest.remove_prefix(2);
    } else {
      const bool is_hex = rest[1] == 'x';
      const std::string_view digits = is_hex ? rest.substr(2) : rest.substr(1, 3);
      uint8_t byte = 0;
      const auto [end, error] =
          std::from_chars(digits.data(), digits.data() + digits.size(), byte, is_hex ? 16 : 8);
      if (error != std::errc()) {
        return std::nullopt;
      }
      bytes += static_cast<char>(byte);
      rest.remove_prefix(end - rest.data());
    }
  }
  return bytes;
}

}  // namespace

Expr number_literal(std::string_view text, const Position& position) {
  const std::string lower = lower_case(text);
  return is_floating(lower) ? floating_literal(lower, position)
                            : integer_literal(lower, /*in_condition=*/false, position);
}

Expr condition_literal(std::string_view text, const Position& position) {
  const std::string lower = lower_case(text);
  if (is_floating(lower)) {
    throw SourceError(position, cat("a condition takes only integers, not '", text.substr(0, 40),
                                    "'; use an 'if' statement"));
  }
  return integer_literal(lower, /*in_condition=*/true, position);
}

std::optional<std::string> string_literal(std::string_view text) {
  text.remove_prefix(text.starts_with("u8") ? 2 : 0);
  return text.starts_with('"') ? unescaped(text) : std::nullopt;
}

Expr character_literal(std::string_view text, const Position& position) {
  const std::optional<std::string> bytes = text[0] == '\'' ? unescaped(text) : std::nullopt;
  if (!bytes || bytes->size() != 1) {
    throw SourceError(position,
                      "a character constant that is not one byte is not supported; write a number");
  }
  return integer(bytes->front(), Type::I32);
}

}  // namespace pp::compiler::frontend

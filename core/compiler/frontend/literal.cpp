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
  throw SourceError(position, cat('\'', text.substr(0, 40), "' is not a valid number"));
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
    throw SourceError(position, "complex numbers are not supported");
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
    throw SourceError(position, cat('\'', text.substr(0, 40), "' is too large for its type"));
  }
  const Type type = !is_long && !is_unsigned && value <= INT32_MAX       ? Type::I32
                    : !is_long && may_be_unsigned && value <= UINT32_MAX ? Type::U32
                    : !is_unsigned && value <= INT64_MAX                 ? Type::I64
                                                                         : Type::U64;
  return constant(type, {.u = value});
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
    throw SourceError(position,
                      cat("a condition takes only integers, not '", text.substr(0, 40), '\''));
  }
  return integer_literal(lower, /*in_condition=*/true, position);
}

Expr character_literal(std::string_view text, const Position& position) {
  constexpr std::string_view kEscapes = "abefnrtv\\'\"?";
  constexpr std::string_view kEscaped = "\a\b\x1b\f\n\r\t\v\\'\"?";
  const std::string_view body = text.substr(1, text.size() - 2);
  if (text[0] == '\'' && body.size() == 1) {
    return integer(body[0], Type::I32);
  }
  if (text[0] == '\'' && body.starts_with('\\')) {
    if (const size_t escape = kEscapes.find(body[1]);
        body.size() == 2 && escape != std::string_view::npos) {
      return integer(kEscaped[escape], Type::I32);
    }
    const bool is_hex = body[1] == 'x';
    const char* last = body.data() + body.size();
    uint8_t byte = 0;
    const auto [end, error] =
        std::from_chars(body.data() + (is_hex ? 2 : 1), last, byte, is_hex ? 16 : 8);
    if (error == std::errc() && end == last && (is_hex || body.size() <= 4)) {
      return integer(static_cast<char>(byte), Type::I32);
    }
  }
  throw SourceError(position,
                    "a character constant that is not one byte is not supported; write a number");
}

}  // namespace pp::compiler::frontend

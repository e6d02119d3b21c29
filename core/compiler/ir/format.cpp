#include "ir/format.hpp"

#include <algorithm>
#include <clocale>
#include <cstdio>

namespace pp::compiler {
namespace {

constexpr size_t kMostDigits = 6;  // of a width or a precision

// The application's locale may write numbers otherwise.
class PlainLocale {
 public:
  PlainLocale() {
    static const locale_t kPlain = newlocale(LC_ALL_MASK, "C", nullptr);
    saved_ = uselocale(kPlain);
  }
  PlainLocale(const PlainLocale&) = delete;
  ~PlainLocale() { uselocale(saved_); }

 private:
  locale_t saved_;
};

template <typename... Argument>
std::string formatted(const std::string& format, Argument... arguments) {
  std::string text(64, '\0');
  const int size =
      std::max(0, std::snprintf(text.data(), text.size(), format.c_str(), arguments...));
  const bool fits = size < std::ssize(text);
  text.resize(size);
  if (!fits) {
    std::snprintf(text.data(), text.size() + 1, format.c_str(), arguments...);
  }
  return text;
}

template <typename Value>
std::string with_stars(const std::string& format, const std::vector<int>& stars, Value value) {
  return stars.empty()       ? formatted(format, value)
         : stars.size() == 1 ? formatted(format, stars[0], value)
                             : formatted(format, stars[0], stars[1], value);
}

// Removes and gives the letters at the front that are among `letters`.
std::string_view take(std::string_view& rest, std::string_view letters) {
  const std::string_view taken = rest.substr(0, rest.find_first_not_of(letters));
  rest.remove_prefix(taken.size());
  return taken;
}

bool take(std::string_view& rest, char letter) {
  const bool is_there = rest.starts_with(letter);
  rest.remove_prefix(is_there ? 1 : 0);
  return is_there;
}

// Void if the length suits no integer.
Type integer_type(std::string_view length, bool is_signed) {
  const bool is_long =
      length == "l" || length == "ll" || length == "z" || length == "j" || length == "t";
  return is_long          ? (is_signed ? Type::I64 : Type::U64)
         : length == "h"  ? (is_signed ? Type::I16 : Type::U16)
         : length == "hh" ? (is_signed ? Type::I8 : Type::U8)
         : length.empty() ? (is_signed ? Type::I32 : Type::U32)
                          : Type::Void;
}

// `rest` starts after the '%'.
void parse_conversion(std::string_view& rest, FormatPiece& piece, const Position& position) {
  const std::string_view whole = rest;
  bool is_too_wide = false;
  const auto take_count = [&] {
    is_too_wide |= !take(rest, '*') && take(rest, "0123456789").size() > kMostDigits;
  };
  take(rest, "-+ #0'");
  take_count();
  if (take(rest, '.')) {
    take_count();
  }
  piece.options = whole.substr(0, whole.size() - rest.size());
  const std::string_view length = take(rest, "hlzjtL");
  piece.letter = rest.empty() ? '\0' : rest[0];
  rest.remove_prefix(rest.empty() ? 0 : 1);
  const auto refuse = [&](std::string_view why) {
    throw SourceError(
        position, cat("the conversion '%", whole.substr(0, whole.size() - rest.size()), "' ", why));
  };
  const auto is_one_of = [&](std::string_view letters) {
    return letters.find(piece.letter) != std::string_view::npos;
  };
  if (is_one_of("diuxXo")) {
    piece.type = integer_type(length, is_one_of("di"));
  } else if (is_one_of("fFeEgGaA") && (length.empty() || length == "l")) {
    piece.type = Type::F64;
  } else if (piece.letter == 'c' && length.empty()) {
    piece.type = Type::I32;
  } else if (piece.letter == 'n') {
    refuse("is not supported; use the count that printf returns");
  } else if (piece.letter == 'p') {
    refuse("is not supported, since an array has no fixed address; print an index");
  } else if (length == "L") {
    refuse("is for 'long double', which is not supported; drop the 'L'");
  }
  if (piece.type == Type::Void && !(piece.letter == 's' && length.empty())) {
    refuse("is not one of standard C's for numbers and narrow strings; write '%%' for a '%'");
  }
  if (is_too_wide) {
    refuse("is too wide");
  }
}

}  // namespace

int FormatPiece::stars() const {
  return static_cast<int>(std::ranges::count(options, '*'));
}

std::string FormatPiece::show(const std::vector<int>& stars, Scalar number,
                              const std::string& string) const {
  const PlainLocale locale;
  const std::string format =
      cat('%', options, is_integer(type) && letter != 'c' ? "ll" : "", letter);
  return letter == 's'    ? with_stars(format, stars, string.c_str())
         : letter == 'c'  ? with_stars(format, stars, static_cast<int>(number.i))
         : is_float(type) ? with_stars(format, stars, number.f)
                          : with_stars(format, stars, static_cast<long long>(number.i));
}

std::vector<FormatPiece> parse_format(std::string_view format, const Position& position) {
  std::vector<FormatPiece> pieces(1);
  for (std::string_view rest = format; !rest.empty();) {
    if (!take(rest, '%') || rest.starts_with('%')) {
      pieces.back().text += rest[0];
      rest.remove_prefix(1);
    } else {
      parse_conversion(rest, pieces.back(), position);
      pieces.emplace_back();
    }
  }
  return pieces;
}

}  // namespace pp::compiler

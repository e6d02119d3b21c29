#include "c_text.hpp"

#include <algorithm>
#include <cctype>

namespace pp::apps {
namespace {

constexpr size_t kLineLength = 92;

// What C allows as a function's name, but an application could not call by it.
constexpr std::string_view kReserved =
    // Keywords of C++, C23 and GNU C.
    " alignas alignof and and_eq asm bitand bitor bool catch char8_t char16_t char32_t class"
    " co_await co_return co_yield wchar_t"
    " compl concept const_cast consteval constexpr constinit decltype delete dynamic_cast explicit"
    " export false friend mutable namespace new noexcept not not_eq nullptr operator or or_eq"
    " private protected public reinterpret_cast requires static_assert static_cast template this"
    " thread_local throw true try typeid typename typeof typeof_unqual using virtual xor xor_eq"
    // Macros without parameters, of the compiler and of the C library.
    " BUFSIZ EOF I INFINITY NAN NULL complex errno h_errno imaginary linux math_errhandling"
    " noreturn stderr stdin stdout unix"
    // Taken at file scope in every C++ program that uses the header.
    " main pp ptrdiff_t size_t std ";

bool has_our_prefix(const std::string& name) {
  return name.starts_with("pp_") || name.starts_with("PP_");
}

}  // namespace

std::string string_literal(std::string_view bytes) {
  std::string text = "\"";
  size_t line_start = 0;
  for (const unsigned char byte : bytes) {
    if (text.size() - line_start > kLineLength) {
      text += "\"\n    \"";
      line_start = text.size();
    }
    // '?' could start a trigraph, and '*' could end a comment around the literal.
    if (byte >= ' ' && byte <= '~' && byte != '"' && byte != '\\' && byte != '?' && byte != '*') {
      text += static_cast<char>(byte);
    } else {
      text += '\\';
      for (const int shift : {6, 3, 0}) {
        text += static_cast<char>('0' + (byte >> shift) % 8);
      }
    }
  }
  return text + "\"";
}

std::string to_identifier(std::string_view text) {
  std::string name(text);
  std::ranges::replace_if(
      name, [](unsigned char letter) { return std::isalnum(letter) == 0; }, '_');
  return name;
}

bool is_identifier(std::string_view text) {
  return !text.empty() && to_identifier(text) == text && (text[0] < '0' || text[0] > '9');
}

bool Names::is_free(const std::string& name) const {
  return !taken_.contains(name) && !has_our_prefix(name) &&
         kReserved.find(" " + name + " ") == std::string_view::npos;
}

std::string Names::take(std::string wanted) {
  while (!is_free(wanted)) {
    wanted = has_our_prefix(wanted) ? "kernel_" + wanted : wanted + "_";
  }
  taken_.insert(wanted);
  return wanted;
}

}  // namespace pp::apps

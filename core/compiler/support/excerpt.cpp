#include "support/excerpt.hpp"

#include <algorithm>
#include <span>

#include "support/letters.hpp"
#include "support/text.hpp"

namespace pp::compiler {
namespace {

constexpr size_t kTabStop = 8;
constexpr size_t kShownBytes = 120;  // of a longer line, around the caret
constexpr size_t kGutter = 5;

struct CodeRange {
  char32_t first;
  char32_t last;
};

constexpr CodeRange kControls[] = {{0, 0x1F},        {0x7F, 0x9F},     {0x61C, 0x61C},
                                   {0x200B, 0x200F}, {0x2028, 0x202E}, {0x2060, 0x2069},
                                   {0xFEFF, 0xFEFF}};
constexpr CodeRange kCombining[] = {
    {0x300, 0x36F}, {0x1AB0, 0x1AFF}, {0x20D0, 0x20FF}, {0xFE00, 0xFE0F}};
constexpr CodeRange kWide[] = {{0x1100, 0x115F},   {0x2E80, 0xA4CF},  {0xAC00, 0xD7A3},
                               {0xF900, 0xFAFF},   {0xFF00, 0xFF60},  {0xFFE0, 0xFFE6},
                               {0x1F300, 0x1FAFF}, {0x20000, 0x3FFFD}};

bool is_in(char32_t code, std::span<const CodeRange> ranges) {
  return std::ranges::any_of(
      ranges, [&](const CodeRange& range) { return code >= range.first && code <= range.last; });
}

bool is_continuation(char byte) {
  return (static_cast<unsigned char>(byte) & 0xC0) == 0x80;
}

// The first character of some text; or its first byte, if that starts no UTF-8 character.
struct Character {
  char32_t code;
  size_t bytes = 1;
  bool is_valid = true;
};

Character decode(std::string_view text) {
  const auto lead = static_cast<unsigned char>(text[0]);
  if (lead < 0x80) {
    return {lead};
  }
  const Character invalid{lead, 1, false};
  const size_t bytes = lead >= 0xF0 ? 4 : lead >= 0xE0 ? 3 : 2;
  if (lead < 0xC0 || lead > 0xF4 || text.size() < bytes) {
    return invalid;
  }
  char32_t code = lead & (0x7FU >> bytes);
  for (const char byte : text.substr(1, bytes - 1)) {
    if (!is_continuation(byte)) {
      return invalid;
    }
    code = (code << 6) | (static_cast<unsigned char>(byte) & 0x3FU);
  }
  const char32_t least = bytes == 2 ? 0x80 : bytes == 3 ? 0x800 : 0x10000;
  const bool is_surrogate = code >= 0xD800 && code <= 0xDFFF;
  return code < least || code > 0x10FFFF || is_surrogate ? invalid : Character{code, bytes};
}

std::string spell_code(const Character& character) {
  std::string text = character.is_valid ? "<U+" : "<";
  for (int shift = character.is_valid ? 12 : 4; shift >= 0; shift -= 4) {
    text += "0123456789ABCDEF"[(character.code >> shift) & 15];
  }
  return text + '>';
}

// Text as a terminal will show it, and how many of its cells that takes.
struct Shown {
  std::string text;
  size_t width = 0;

  void add_ascii(std::string_view more) {
    text += more;
    width += more.size();
  }

  void add(const Character& character, std::string_view bytes) {
    if (character.code == '\t') {
      add_ascii(std::string(kTabStop - width % kTabStop, ' '));
    } else if (!character.is_valid || is_in(character.code, kControls)) {
      add_ascii(spell_code(character));
    } else {
      text += bytes;
      width += is_in(character.code, kCombining) ? 0 : is_in(character.code, kWide) ? 2 : 1;
    }
  }
};

}  // namespace

std::string harmless(std::string_view text) {
  std::string result;
  while (!text.empty()) {
    const Character character = decode(text);
    if (character.is_valid && character.code != '\t' && is_in(character.code, kControls)) {
      result += spell_code(character);
    } else {
      result += text.substr(0, character.bytes);  // A path need not be UTF-8.
    }
    text.remove_prefix(character.bytes);
  }
  return result;
}

std::string excerpt(std::string_view line, uint32_t number, uint32_t column) {
  const size_t target = std::min<size_t>(std::max(column, 1U) - 1, line.size());
  size_t at = 0;
  if (line.size() > kShownBytes && target > kShownBytes / 2) {
    at = std::min(target - kShownBytes / 2, line.size() - kShownBytes);
    while (at < target && is_continuation(line[at])) {
      at++;
    }
  }
  const size_t end = std::min(at + kShownBytes, line.size());

  Shown shown;
  shown.add_ascii(at == 0 ? "" : "...");
  size_t indent = shown.width;
  while (at < end) {
    const Character character = decode(line.substr(at));
    shown.add(character, line.substr(at, character.bytes));
    at += character.bytes;
    indent = at <= target ? shown.width : indent;
  }
  shown.add_ascii(at == line.size() ? "" : "...");

  size_t word = 0;
  while (target + word < end && is_word_letter(line[target + word])) {
    word++;
  }
  std::string label = cat(number);
  label.insert(0, kGutter - std::min(kGutter, label.size()), ' ');
  return cat(label, " | ", shown.text, '\n', std::string(label.size(), ' '), " | ",
             std::string(indent, ' '), '^', std::string(std::max<size_t>(word, 1) - 1, '~'));
}

}  // namespace pp::compiler

// As much of a WGSL program's structure as dispatching needs. Any text can be scanned, but only
// what wgpu has accepted is understood.
#pragma once

#include <map>
#include <span>
#include <string>
#include <string_view>
#include <vector>

namespace pp::webgpu {

// Each is a word, a number or one other character, and lies in the program's text.
using Tokens = std::span<const std::string_view>;

// What stands at module scope.
struct Declaration {
  std::map<std::string_view, Tokens> attributes;  // with what is between their parentheses
  Tokens tokens;                                  // from the keyword on
  std::string_view name;                          // empty for a directive
  std::string_view text;                          // attributes included

  bool mentions(std::string_view word) const;
};

class Source {
 public:
  explicit Source(std::string text);
  Source(const Source&) = delete;
  Source& operator=(const Source&) = delete;

  // Past about 200 brackets, or 2,000 operators in one expression.
  bool is_too_deep() const;

  // Null if there is none.
  const Declaration* find(std::string_view name) const;
  // The directives, and all else that `root` needs, in the order of the text.
  std::vector<const Declaration*> needed_by(const Declaration& root) const;

 private:
  std::string text_;
  std::vector<std::string_view> tokens_;
  std::vector<Declaration> declarations_;
  std::map<std::string_view, size_t> numbers_;  // by name
};

// Takes the attributes off the front of `tokens`.
std::map<std::string_view, Tokens> take_attributes(Tokens& tokens);

// The place of what closes the bracket that `tokens` starts with.
size_t find_closing(Tokens tokens);

// The text from the first token to the last.
std::string_view spanned_text(Tokens tokens);

}  // namespace pp::webgpu

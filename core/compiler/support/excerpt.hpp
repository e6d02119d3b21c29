// Lines of a source file, as a diagnostic shows them.
#pragma once

#include <cstdint>
#include <string>
#include <string_view>

namespace pp::compiler {

// `text` with the characters that could drive a terminal, or reorder a line, spelled as <U+001B>.
std::string harmless(std::string_view text);

// Two lines: `line`, or the part of it near `column`, and a caret under that column. Columns count
// bytes from 1. The result is valid UTF-8 whatever the line holds.
std::string excerpt(std::string_view line, uint32_t number, uint32_t column);

}  // namespace pp::compiler

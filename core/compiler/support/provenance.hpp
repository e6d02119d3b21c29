// What a diagnostic shows besides its position: the line, and how the text came to be there.
#pragma once

#include <optional>

#include "support/error.hpp"

namespace pp::compiler {

// A source file, as it was written.
struct WrittenFile {
  std::string bytes;
  std::vector<uint32_t> line_starts{0};
  std::optional<Position> included_at;

  // Without its line ending. Lines count from 1.
  std::string_view line(uint32_t number) const;
};

// A place in the definition of a macro that was expanded.
struct MacroStep {
  std::string macro;
  Position position;
  std::shared_ptr<const MacroStep> outer;  // the use of `macro`, if that is in a definition too
};

struct Provenance {
  std::shared_ptr<const WrittenFile> file;
  std::shared_ptr<const MacroStep> spelling;  // of a token that a macro gave
};

// The error, followed by `file:line:column: note: TEXT` and that line.
SourceError with_note(SourceError error, const Position& position, const std::string& text);

}  // namespace pp::compiler

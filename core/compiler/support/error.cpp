#include "support/error.hpp"

#include <algorithm>

#include "support/excerpt.hpp"
#include "support/provenance.hpp"

namespace pp::compiler {
namespace {

std::string headline(const Position& position, std::string_view kind, const std::string& text) {
  return harmless(cat(position.text(), ": ", kind, ": ", text));
}

std::string with_line(const Position& position, std::string_view kind, const std::string& text) {
  if (!position.provenance) {
    return headline(position, kind, text);
  }
  const std::string_view line = position.provenance->file->line(position.line);
  return cat(headline(position, kind, text), '\n', excerpt(line, position.line, position.column));
}

// The error; each macro from the use down to the token; and each #include up to the main file.
std::string describe(const Position& position, const std::string& message) {
  std::vector<std::string> parts = {with_line(position, "error", message)};
  if (const Provenance* provenance = position.provenance.get()) {
    for (const MacroStep* step = provenance->spelling.get(); step; step = step->outer.get()) {
      parts.push_back(with_line(step->position, "note", cat("in the macro '", step->macro, '\'')));
    }
    std::reverse(parts.begin() + 1, parts.end());
    for (const WrittenFile* file = provenance->file.get(); file->included_at;
         file = file->included_at->provenance->file.get()) {
      parts.push_back(headline(*file->included_at, "note", "included from here"));
    }
  }
  return join(parts, "\n");
}

std::string list_errors(const std::vector<SourceError>& errors) {
  std::vector<std::string> messages;
  for (const SourceError& error : errors) {
    if (std::ranges::find(messages, error.what()) == messages.end()) {
      messages.emplace_back(error.what());
    }
  }
  return join(messages, "\n");
}

}  // namespace

std::string_view WrittenFile::line(uint32_t number) const {
  if (number == 0 || number > line_starts.size()) {
    return {};
  }
  const std::string_view rest = std::string_view(bytes).substr(line_starts[number - 1]);
  return rest.substr(0, rest.find_first_of("\r\n"));
}

SourceError::SourceError(const Position& position, const std::string& message)
    : Error(PP_ERROR_SOURCE, describe(position, message)) {}

SourceError::SourceError(const std::vector<SourceError>& errors)
    : Error(PP_ERROR_SOURCE, list_errors(errors)) {}

SourceError with_note(SourceError error, const Position& position, const std::string& text) {
  Error& base = error;
  base = Error(PP_ERROR_SOURCE, cat(error.what(), '\n', with_line(position, "note", text)));
  return error;
}

}  // namespace pp::compiler

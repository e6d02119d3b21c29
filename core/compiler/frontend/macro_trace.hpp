// Remembers through which definitions the tokens of each use of a macro came.
#pragma once

#include <map>

#include "frontend/source_set.hpp"
#include "support/provenance.hpp"

namespace pp::compiler::frontend {

// A place in the cleaned text of a file, where each definition is one line.
struct TextPlace {
  size_t file = 0;
  size_t line = 0;
  size_t column = 0;
};

class MacroTrace {
 public:
  static constexpr size_t kUntraced = 0;

  explicit MacroTrace(const SourceSet& sources) : sources_(&sources) {}

  // Starts on a macro that the file's own text uses.
  void begin_use() { expansions_.clear(); }

  // A macro that this use expands twice is traced along its first route.
  void expand(std::string name, const TextPlace& definition, const TextPlace& call);

  // Gives a number for a token of this use, which a definition spells at `place`.
  size_t trace(const TextPlace& place);

  Position position(const TextPlace& place, size_t trace = kUntraced) const;

 private:
  struct Expansion {
    std::string name;
    std::shared_ptr<const MacroStep> call;
    size_t depth = 0;
  };

  const Expansion* expansion_at(const TextPlace& place) const;
  std::shared_ptr<const MacroStep> step_at(const TextPlace& place) const;

  const SourceSet* sources_;
  std::map<std::pair<size_t, size_t>, Expansion> expansions_;  // by the definition's file and line
  std::vector<std::shared_ptr<const MacroStep>> traces_{nullptr};
};

}  // namespace pp::compiler::frontend

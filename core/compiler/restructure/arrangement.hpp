// Other ways to lay out a nest's loops, with wider bands. They are proposed once for a nest, from
// its text, and proved for each shape. The nest itself stays the source of errors and explanations.
#pragma once

#include "analysis/facts.hpp"

namespace pp::compiler {

// A parallel nest with the inputs and arrays of the original, and perhaps temporaries after them.
struct Piece {
  Nest nest;
  // A nest whose loops have the same dependences, where that one would hide them from the test.
  std::optional<Nest> witness;
  VariableSet to_prove;        // counters of loops that must be independent
  bool is_transposed = false;  // it sums a tally's columns, in place of the tally
  std::vector<int> origins;    // for each access, a site of the original, or -1
};

struct Arrangement {
  std::vector<Piece> pieces;  // run one after another
  VariableSet independent;    // counters of the original's loops that must be parallel
  Variable freed;  // if not null, it is of use only where the loop with this counter is serial
  std::vector<std::string> notes;
};

// Whether the two come from one place in the source.
bool stand_together(const Access& a, const Access& b);

// Best first. Most nests have none.
std::vector<Arrangement> list_arrangements(const Nest& nest);

// An arrangement that means the same as its nest for one shape.
struct Arranged {
  const Arrangement* arrangement = nullptr;
  Arguments arguments;
  std::vector<Facts> facts;               // for each piece
  std::vector<uint64_t> temporary_bytes;  // for each temporary
};

std::optional<Arranged> prove_arrangement(const std::vector<Arrangement>& arrangements,
                                          const Nest& nest, const Arguments& arguments,
                                          const Facts& facts);

}  // namespace pp::compiler

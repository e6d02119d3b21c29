// Other ways to lay out a nest's loops, with wider bands. They are proposed once for a nest, from
// its text, and proved for each shape. The nest itself stays the source of errors and explanations.
#pragma once

#include "analysis/facts.hpp"

namespace pp::compiler {

// A parallel nest with the inputs and arrays of the original, and perhaps temporaries after them.
struct Piece {
  Nest nest;
  // What it was before its triangles became rectangles, which hides dependences from the test.
  std::optional<Nest> triangular;
  VariableSet to_prove;        // counters of loops that must be independent
  bool is_transposed = false;  // it sums a tally's columns, in place of the tally
};

struct Arrangement {
  std::vector<Piece> pieces;  // run one after another
  VariableSet independent;    // counters of the original's loops that must be parallel
  std::vector<std::string> notes;
};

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

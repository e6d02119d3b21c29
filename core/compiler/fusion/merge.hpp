// Several loops as one. Whether that is legal is known only at a call: see legality.hpp.
#pragma once

#include "analysis/outline.hpp"

namespace pp::compiler {

constexpr int kMaxMembers = 16;
constexpr size_t kMaxFusedResults = 16;

// A rectangle of points with no loop or atomic in any: the only kind of loop that fuses.
struct Box {
  std::vector<const Stmt*> loops;  // outermost first
  Block body;                      // of one point, with the assignments that stood between them
};
std::optional<Box> as_box(const Form& parallel);

// The loops from `first` on that are small enough to fuse, whatever the arguments.
int count_candidates(const Program& program, int first);

// `count` loops from `first` on. The result takes its trip counts from the first, and its loops
// carry no promise. Each member's own hazards apply to the results.
Loop merge_loops(const Program& program, int first, int count);

// Beyond the numbers of the program's own loops.
int fused_number(const Program& program, int first, int count);

}  // namespace pp::compiler

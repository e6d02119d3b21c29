#pragma once

#include "schedule/survey.hpp"

namespace pp::compiler {

// Decides whether a CPU runs SIMD along the band, through its inner loops. If so, strips may be
// short enough for registers (Mapping::width), and then gather some loads ahead: Tiling::staging
// lists those, and Tiling::rows is room for the elements that a point reads through one.
void choose_lockstep(const Survey& survey, const Leaning& leaning, Choice& choice);

}  // namespace pp::compiler

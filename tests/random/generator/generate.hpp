#pragma once

#include <cstdint>
#include <set>
#include <string>
#include <vector>

#include "random/generator/program.hpp"

namespace pp::test::random {

// What can be left out of programs.
inline const std::vector<std::string> kFeatures = {
    "locals",  "tiles",   "structs", "nested",   "unions",    "globals",    "files",    "library",
    "orphans", "overlap", "libm",    "rounding", "nonfinite", "subnormals", "sequences"};

// What a program's first loop nest can be made to look like.
inline const std::vector<std::string> kShapes = {
    "any", "contraction", "rows", "transpose", "sparse", "histogram", "gang", "chain", "stencil"};

// A shape of whole programs: a stencil in a time loop.
inline const std::string kSteps = "steps";

struct Settings {
  std::set<std::string> without;
  std::string shape;            // Empty for all of them.
  std::int64_t work = 4000000;  // About the most iterations in a nest.
  int large = 4;                // Of 100 grids of `steps`, those with over 2^20 cells.
};

// Free of undefined behaviour and of races, and with one right result.
Program generate(std::uint64_t seed, const Settings& settings);
Program generate_steps(std::uint64_t seed, const Settings& settings);

}  // namespace pp::test::random

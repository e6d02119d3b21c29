// The programs of the kernels suite, and their data.
#pragma once

#include <span>
#include <string>

#include "suites/kernels/problem.hpp"

namespace pp::bench {

struct Program {
  enum class Kind {
    Ordinary,
    // Has an inner sum that no clause declares and that its CUDA port regroups.
    Reordered,
    // Tiling gains so much here that these would carry the means, which leave them out.
    Contraction,
    // Its baseline is a BLAS.
    MatrixProduct
  };

  const char* name;  // of the function, of its file in kernels/programs, and of its CUDA port
  Problem (*make)(int shrink);
  Kind kind = Kind::Ordinary;
  const char* path = nullptr;  // of its file, if that is elsewhere

  Source source() const {
    return embedded_source(path != nullptr ? path : "kernels/programs/" + std::string(name) + ".c");
  }
  bool is_in_means() const { return kind == Kind::Ordinary || kind == Kind::Reordered; }
};

std::span<const Program> all_programs();

}  // namespace pp::bench

#pragma once

#include <vector>

#include "frontend/source_set.hpp"
#include "frontend/token.hpp"

namespace pp::compiler::frontend {

// The file's tokens, up to and including an End. Of its pragmas, only OpenMP's, OpenACC's
// and `pack` remain.
std::vector<Token> preprocess(SourceSet& sources);

}  // namespace pp::compiler::frontend

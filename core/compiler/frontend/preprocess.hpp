#pragma once

#include <vector>

#include "frontend/frontend.hpp"
#include "frontend/token.hpp"

namespace pp::compiler::frontend {

// The file's tokens, up to and including an End. Of its pragmas, only OpenMP's and OpenACC's
// remain.
std::vector<Token> preprocess(const SourceOptions& options);

}  // namespace pp::compiler::frontend

#pragma once

#include "dsl/parse.hpp"

namespace pp::compiler::dsl {

// Resolves names, orders the stages, gives everything a type, and finds how far it reaches.
Graph make_graph(Syntax syntax);

}  // namespace pp::compiler::dsl

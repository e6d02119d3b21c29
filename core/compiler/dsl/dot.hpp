#pragma once

#include "ir/stmt.hpp"

namespace pp::compiler::dsl {

// The graph of a stencil file's function, in Graphviz's language. Throws for a function of C.
std::string draw_graph(const Function& function);

}  // namespace pp::compiler::dsl

// From terms, whose names have been resolved, to the IR's typed expressions.
#pragma once

#include "dsl/parse.hpp"

namespace pp::compiler::dsl {

// Throws unless the call is of a known function, with as many arguments as that takes.
void check_call(const Term& call);

// Gives the node its value, taps and operations, and a stage its type. The stages that it reads
// must have theirs.
void define(Node& node, Term& term, const Graph& graph);

// After every stage has been defined.
Scalar evaluate_default(const Node& param, Term& term, const Graph& graph);

}  // namespace pp::compiler::dsl

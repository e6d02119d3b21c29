// A time loop often steps an input that only offsets indices, as in `a[t * n + i]`. Facts that hold
// for a whole span of its values spare each launch a new analysis and a new plan.
#pragma once

#include "analysis/facts.hpp"

namespace pp::compiler {

// Whether counts, guards and divisors are all free of the input.
bool only_offsets_indices(const Nest& nest, const Variable& input);

// Extends the arguments and their facts to the input's greater values, or its lesser ones, for as
// long as indices stay in bounds. Changes nothing and gives false if any verdict would differ.
bool extend_to_span(const Nest& nest, const Variable& input, bool is_rising, Arguments& arguments,
                    Facts& facts);

// The bytes of a binding that are touched at one value of the span.
Interval bytes_at(const Nest& nest, const Arguments& arguments, const Facts& facts, int binding,
                  int64_t value);

}  // namespace pp::compiler

// Single iterations of a nest, evaluated exactly. Intervals can only prove that something never
// happens; an iteration in which it does is the proof that it will.
#pragma once

#include <functional>
#include <optional>

#include "analysis/nest.hpp"
#include "ir/evaluate.hpp"

namespace pp::compiler {

// Gives the counter of a loop that has `count` trips.
using CounterChoice = std::function<int64_t(int loop, int64_t count)>;

// The inputs and counters with which the access runs, or nothing if a bound or a guard excludes the
// chosen ones. Conditions on data are taken to hold.
std::optional<Values> iteration_at(const Nest& nest, Values inputs, const Access& access,
                                   const CounterChoice& choose);

// Whether the loop is short enough to try, and gives the expression another value at every trip.
bool never_repeats(const LoopInfo& loop, Values inputs, const Expr& expr);

// Samples below kCornerSamples take each counter's first or last value; later ones are near the
// ends, or scattered.
constexpr int kCornerSamples = 32;
constexpr int kSamples = 64;
std::optional<Values> sample_iteration(const Nest& nest, const Values& inputs, const Access& access,
                                       int sample);

}  // namespace pp::compiler

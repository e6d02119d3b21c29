// The reference's values, each with a bound on how far from it a correct device's may be.
#pragma once

#include <perfport/compiler.h>

#include <limits>

#include "ir/expr.hpp"

namespace pp::compiler::checking {

constexpr double kUnknown = std::numeric_limits<double>::infinity();

// A floating sum whose terms a device may add in another order.
struct Sum {
  double terms = 0;        // none if the value is no such sum
  double mass = 0;         // of the terms' magnitudes, added in the sum's own type
  double drift = 0;        // what rounding has taken from `mass`
  double peak = 0;         // the largest drift so far
  bool is_single = false;  // it has passed through a `float`, whatever its type is now
};

struct Value {
  Scalar scalar;
  double error = 0;  // apart from the regrouping of `sum`
  // Its error is kUnknown, but only because an atomic counter hands out its numbers in any order.
  bool is_ticket = false;
  // Of a ticket: a hash of what has been done to it, and its counter's place in an array of them.
  uint16_t route = 0;
  uint32_t counter = 0;
  Sum sum;
};

inline bool is_exact(const Value& value) {
  return value.error == 0 && value.sum.terms == 0;
}

// `route`, after one more step with this exact operand.
uint16_t extend_route(uint16_t route, uint64_t operand);

// The whole bound.
double tolerance(const Value& value, Type type);

// The greatest difference between two values: 0 for two NaNs, and for the two zeros.
double distance(Scalar left, Scalar right, Type type);

// Later additions may be regrouped: by a schedule, or in any order at all.
void open_sum(Value& value, bool is_unordered = false);
void close_sum(Value& value, Type type);

// `kept`, with a bound that also covers `other`.
Value either(Value kept, const Value& other, Type type);

// These give `result`, the reference's own, the bound that its operands and the mode allow.
Value bound_binary(Op op, Type type, Scalar result, const Value& left, const Value& right,
                   pp_fp_mode fp);
Value bound_cast(Type from, Type to, Scalar result, const Value& operand, pp_fp_mode fp);

// How far a function of <math.h> may be from the host's, in ulps.
int ulps_of(const MathFunction& function);
Value bound_call(const MathFunction& function, int ulps, const Value* arguments);

}  // namespace pp::compiler::checking

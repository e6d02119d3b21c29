#include "verify/value.hpp"

#include <algorithm>
#include <cmath>
#include <initializer_list>

#include "ir/arithmetic.hpp"
#include "ir/math.hpp"

namespace pp::compiler::checking {
namespace {

// Rounding errors of n terms add up like a random walk, which this many times sqrt(n) covers. Like
// terms make them lean one way instead, and the serial sum's own drift measures that.
constexpr double kWalk = 4;
constexpr double kLean = 4;

constexpr int kNoBound = -1;

// The most that rounding changes a number of this size by.
double rounding(double magnitude, Type type) {
  return type == Type::F32 ? std::max(magnitude * 0x1p-24, 0x1p-149)
                           : std::max(magnitude * 0x1p-53, 0x1p-1074);
}

double as_double(Scalar value, Type type) {
  return is_float(type) ? value.f : convert(value, type, Type::F64).f;
}

bool is_one_of(std::string_view name, std::initializer_list<std::string_view> names) {
  return std::ranges::find(names, name) != names.end();
}

Sum sum_of(const Value& value) {
  return value.sum.terms > 0 ? value.sum : Sum{1, std::abs(value.scalar.f)};
}

Sum add_sums(const Sum& a, const Sum& b, Type type) {
  const auto [small, large] = std::minmax(a.mass, b.mass);
  const double mass = convert({.f = small + large}, Type::F64, type).f;
  const double drift = a.drift + b.drift + (small - (mass - large));
  return {a.terms + b.terms, mass, drift, std::max({a.peak, b.peak, std::abs(drift)}),
          a.is_single || b.is_single};
}

double product_error(double a, double error_a, double b, double error_b) {
  return std::abs(a) * error_b + std::abs(b) * error_a + error_a * error_b;
}

Value bound_comparison(Op op, Type type, Scalar result, const Value& left, const Value& right) {
  const double error = tolerance(left, type) + tolerance(right, type);
  if (error == kUnknown) {
    const bool is_ordering = op != Op::Equal && op != Op::NotEqual;
    const bool is_limit =
        (left.is_ticket && right.error == 0) || (right.is_ticket && left.error == 0);
    return {result, kUnknown, is_ordering && is_limit};
  }
  const bool is_close = error > 0 && distance(left.scalar, right.scalar, type) <= error;
  return {result, is_close ? 1.0 : 0.0};
}

Value bound_integer(Op op, Type type, Scalar result, const Value& left, const Value& right) {
  if (left.error == kUnknown || right.error == kUnknown) {
    const bool is_linear = op == Op::Add || op == Op::Subtract || op == Op::Multiply ||
                           (op == Op::ShiftLeft && right.error == 0);
    const Value& ticket = left.is_ticket ? left : right;
    const Value& other = left.is_ticket ? right : left;
    return {
        result, kUnknown, is_linear && ticket.is_ticket && (other.is_ticket || other.error == 0),
        extend_route(ticket.route, other.is_ticket ? other.route : other.scalar.u), ticket.counter};
  }
  const double a = as_double(left.scalar, type);
  const double b = as_double(right.scalar, type);
  switch (op) {
  case Op::Add:
  case Op::Subtract:
    return {result, left.error + right.error};
  case Op::Multiply:
    return {result, product_error(a, left.error, b, right.error)};
  case Op::Min:
  case Op::Max:
    return {result, std::max(left.error, right.error)};
  case Op::Divide:
  case Op::ShiftRight:
    return {result, right.error == 0 ? left.error : kUnknown};
  default:
    return {result, type == Type::Bool ? 1 : kUnknown};
  }
}

Value bound_floating(Op op, Type type, Scalar result, const Value& left, const Value& right,
                     pp_fp_mode fp) {
  const double a = left.scalar.f;
  const double b = right.scalar.f;
  const bool is_regrouped = fp == PP_FP_REORDER || left.sum.terms > 0 || right.sum.terms > 0;
  if (left.error == kUnknown || right.error == kUnknown) {
    return {result, kUnknown};
  }
  const bool has_finite_operands = std::isfinite(a) && std::isfinite(b);
  if (!has_finite_operands && (!std::isfinite(result.f) || op == Op::Divide)) {
    // An operand that may be zero, or of either sign, decides between NaN and the infinities.
    const Value& finite = std::isfinite(a) ? left : right;
    const bool is_open = (op == Op::Multiply || op == Op::Divide) && finite.error > 0 &&
                         finite.error >= std::abs(finite.scalar.f);
    return {result, is_open ? kUnknown : 0};
  }
  if (is_regrouped && (op == Op::Add || op == Op::Subtract)) {
    const Sum sum = add_sums(sum_of(left), sum_of(right), type);
    return std::isfinite(sum.mass) ? Value{result, left.error + right.error, false, 0, 0, sum}
                                   : Value{result, kUnknown};
  }
  const double error_a = tolerance(left, type);
  const double error_b = tolerance(right, type);
  double error = error_a + error_b;
  const bool has_other_operands = error > 0;
  int roundings = has_other_operands ? 2 : 0;  // the reference's and the device's
  if (op == Op::Multiply) {
    error = product_error(a, error_a, b, error_b);
    // A fused multiply-add takes the product unrounded.
    const bool may_fuse = fp != PP_FP_EXACT && std::fma(a, b, -result.f) != 0;
    roundings = std::max(roundings, is_regrouped ? 2 : may_fuse ? 1 : 0);
    roundings = error == 0 && (a == 0 || b == 0) ? 0 : roundings;
  } else if (op == Op::Divide && has_other_operands) {
    const double least = std::abs(b) - error_b;
    error = least > 0 ? (error_a + std::abs(result.f) * error_b) / least : kUnknown;
  }
  if (roundings == 0) {
    return {result};
  }
  error += roundings * rounding(std::abs(result.f) + error, type);
  return {result, std::isfinite(error) && std::isfinite(result.f) ? error : kUnknown};
}

// The farthest that the function's value gets as one argument moves within its bound.
double sensitivity(const MathFunction& function, Scalar* arguments, int which, double error,
                   double result) {
  const bool turns =
      is_one_of(function.base_name, {"sin", "cos", "tan", "fmod", "remainder", "tgamma"});
  const Type type = function.parameters[which];
  const bool may_meet_pole = function.base_name == "pow" && which == 0 && arguments[1].f < 0 &&
                             error >= std::abs(arguments[0].f);
  if (error == kUnknown || !is_float(type) || (turns && error > 0.25) || may_meet_pole) {
    return kUnknown;
  }
  const Scalar centre = arguments[which];
  double farthest = 0;
  for (const double side : {-error, error}) {
    arguments[which].f = centre.f + side;
    farthest = std::max(farthest, distance(function.evaluate(arguments), {.f = result}, Type::F64));
  }
  arguments[which] = centre;
  return turns ? 2 * farthest : farthest;
}

}  // namespace

uint16_t extend_route(uint16_t route, uint64_t operand) {
  constexpr uint64_t kGoldenRatio = 0x9e3779b97f4a7c15;
  return static_cast<uint16_t>(((operand * kGoldenRatio + route) * kGoldenRatio) >> 48);
}

double tolerance(const Value& value, Type type) {
  const Sum& sum = value.sum;
  if (sum.terms < 2) {
    return value.error;
  }
  const double step =
      rounding(sum.mass + std::abs(sum.drift) + value.error, sum.is_single ? Type::F32 : type);
  const double worst = 2 * (sum.terms - 1) * step;
  return value.error + std::min(worst, kWalk * std::sqrt(sum.terms) * step + kLean * sum.peak);
}

double distance(Scalar left, Scalar right, Type type) {
  if (!is_float(type)) {
    const bool is_less = is_signed(type) ? left.i < right.i : left.u < right.u;
    return static_cast<double>(is_less ? right.u - left.u : left.u - right.u);
  }
  if (left.f == right.f || (std::isnan(left.f) && std::isnan(right.f))) {
    return 0;
  }
  return std::isnan(left.f) || std::isnan(right.f) ? kUnknown : std::abs(left.f - right.f);
}

void open_sum(Value& value, bool is_unordered) {
  value.sum = sum_of(value);
  if (is_unordered) {
    value.sum.peak = kUnknown;
  }
}

void close_sum(Value& value, Type type) {
  value.error = tolerance(value, type);
  value.sum = {};
}

Value either(Value kept, const Value& other, Type type) {
  const bool are_sums = kept.sum.terms > 0 && other.sum.terms > 0;
  kept.error = std::max(kept.error, distance(kept.scalar, other.scalar, type) +
                                        (are_sums ? other.error : tolerance(other, type)));
  if (are_sums && other.sum.mass > kept.sum.mass) {
    kept.sum = other.sum;
  }
  kept.is_ticket = kept.is_ticket && other.is_ticket && kept.scalar.u == other.scalar.u;
  return kept;
}

Value bound_binary(Op op, Type type, Scalar result, const Value& left, const Value& right,
                   pp_fp_mode fp) {
  if (is_comparison(op)) {
    return bound_comparison(op, type, result, left, right);
  }
  return is_float(type) ? bound_floating(op, type, result, left, right, fp)
                        : bound_integer(op, type, result, left, right);
}

Value bound_cast(Type from, Type to, Scalar result, const Value& operand, pp_fp_mode fp) {
  // A reduction may add in `double` what it keeps in `float`.
  if (operand.sum.terms > 0 && is_float(to) && fp != PP_FP_REORDER && std::isfinite(result.f)) {
    Sum sum = add_sums(operand.sum, {}, to);
    sum.is_single = true;
    return {result, operand.error, false, 0, 0, sum};
  }
  const double error = tolerance(operand, from);
  if (error == 0) {
    return {result};
  }
  if (error == kUnknown) {
    return {result, kUnknown, operand.is_ticket && is_integer(to) && to != Type::Bool,
            operand.route, operand.counter};
  }
  const double centre = as_double(operand.scalar, from);
  if (to == Type::Bool) {
    return {result, std::abs(centre) <= error ? 1.0 : 0.0};
  }
  // Conversion keeps order, so the ends of the interval bound it.
  double farthest = 0;
  for (const double side : {-error, error}) {
    farthest =
        std::max(farthest, distance(convert({.f = centre + side}, Type::F64, to), result, to));
  }
  const bool is_widened = from == Type::F32 && to == Type::F64;
  const bool wraps = is_integer(to) && farthest > error + 1;
  return {result, is_widened ? error : wraps ? kUnknown : farthest};
}

int ulps_of(const MathFunction& function) {
  const std::string_view name = function.base_name;
  if (is_one_of(name,
                {"fabs", "fmin", "fmax", "fdim", "copysign", "fma", "floor", "ceil", "trunc",
                 "round", "rint", "fmod", "remainder", "nextafter", "ldexp", "logb", "sqrt"})) {
    return 0;
  }
  if (name == "lgamma") {
    return kNoBound;
  }
  // What docs/language.md allows a device, and then the host library's own error.
  if (is_one_of(name, {"pow", "erf", "erfc", "tgamma"})) {
    return 16 + 9;
  }
  return (is_one_of(name, {"atan2", "tan", "atan", "tanh", "atanh"}) ? 6 : 4) + 4;
}

Value bound_call(const MathFunction& function, int ulps, const Value* arguments) {
  Scalar scalars[3];
  double errors[3] = {};
  for (int i = 0; i < function.arity; i++) {
    scalars[i] = arguments[i].scalar;
    errors[i] = tolerance(arguments[i], function.parameters[i]);
  }
  const Scalar result = function.evaluate(scalars);
  if (ulps == kNoBound) {
    return {result, kUnknown};
  }
  double error = 0;
  if (errors[0] + errors[1] + errors[2] > 0) {
    if (is_one_of(function.base_name, {"fmin", "fmax"})) {
      const bool is_close = distance(scalars[0], scalars[1], Type::F64) <= errors[0] + errors[1];
      return {result,
              is_close ? std::max(errors[0], errors[1]) : errors[result.f == scalars[0].f ? 0 : 1]};
    }
    for (int i = 0; i < function.arity; i++) {
      error += errors[i] > 0 ? sensitivity(function, scalars, i, errors[i], result.f) : 0;
    }
    // The arguments of a fused multiply-add may each move too little to show alone.
    ulps = std::max(ulps, error > 0 || function.arity == 3 ? 2 : 0);
  }
  if (ulps > 0 && std::isfinite(result.f)) {
    error += 2 * ulps * rounding(std::abs(result.f) + error, function.result);
  }
  return {result, error};
}

}  // namespace pp::compiler::checking

#include "random/generator/value.hpp"

#include <algorithm>
#include <cmath>

#include "random/generator/program.hpp"

namespace pp::test::random {
namespace {

constexpr Range kTruth{0, 1};

Type common_type(Type left, Type right) {
  return std::max({left, right, Type::I32});
}

Value infix(const Value& left, const std::string& op, const Value& right, Type type, Range range) {
  return {format("($0 $1 $2)", {left.text, op, right.text}), type, range};
}

// The least 2^k - 1 that is not below `value`.
double mask_above(double value) {
  return std::ldexp(1.0, std::ilogb(std::max(value, 1.0)) + 1) - 1;
}

// An integer, brought inside `range`.
Value wrapped(const Value& value, const Range& range) {
  const Type type = common_type(value.type, Type::I32);
  const double most = std::floor(std::min(range.low < 0 ? -range.low : range.high, range.high));
  const double kept = std::min(most, 1008.0);
  if (range.low >= 0 && value.range.low < 0) {
    const double mask = (mask_above(kept + 1) - 1) / 2;
    return infix(value, "&", constant(mask), type, {0, mask});
  }
  return infix(value, "%", constant(kept + 1), type, {value.range.low < 0 ? -kept : 0, kept});
}

// A floating value, scaled by a power of two to at most `most`.
Value scaled(const Value& value, double most) {
  const int exponent = std::ilogb(value.range.magnitude() / most) + 1;
  const std::string factor =
      format("0x1p-$0$1", {number(exponent), value.type == Type::F32 ? "f" : ""});
  return infix(value, "*", {factor}, value.type,
               {std::ldexp(value.range.low, -exponent), std::ldexp(value.range.high, -exponent),
                false, value.range.is_wild});
}

Range combine(const std::string& op, const Range& left, const Range& right, Type type) {
  const bool is_whole = left.is_whole && right.is_whole;
  const bool is_wild = left.is_wild || right.is_wild;
  if (op == "+") {
    return {left.low + right.low, left.high + right.high, is_whole, is_wild};
  }
  if (op == "-") {
    return {left.low - right.high, left.high - right.low, is_whole, is_wild};
  }
  if (op == "*") {
    const auto [low, high] = std::minmax({left.low * right.low, left.low * right.high,
                                          left.high * right.low, left.high * right.high});
    return {low, high, is_whole, is_wild};
  }
  const double mask = mask_above(left.with(right).magnitude());
  const Range bits{left.low < 0 || right.low < 0 ? -mask - 1 : 0, mask};
  return full_range(type).holds(bits) ? bits : full_range(type);
}

}  // namespace

double Range::magnitude() const {
  return std::max(-low, high);
}

bool Range::holds(const Range& other) const {
  return low <= other.low && other.high <= high && (other.is_whole || !is_whole) &&
         (is_wild || !other.is_wild);
}

Range Range::with(const Range& other) const {
  return {std::min(low, other.low), std::max(high, other.high), is_whole && other.is_whole,
          is_wild || other.is_wild};
}

bool is_floating(Type type) {
  return type >= Type::F32;
}

bool is_unsigned(Type type) {
  return !is_floating(type) && static_cast<int>(type) % 2 == 0;
}

Range full_range(Type type) {
  const int bits = type == Type::Bool ? 1 : 4 << ((static_cast<int>(type) + 1) / 2);
  const double count = std::ldexp(1.0, bits);
  return is_unsigned(type) ? Range{0, count - 1} : Range{-count / 2, count / 2 - 1};
}

Range small_range(Type type) {
  return type == Type::Bool ? kTruth : Range{is_unsigned(type) ? 0.0 : -9.0, 9};
}

std::string name_of(Type type) {
  constexpr const char* kNames[] = {"bool",     "signed char", "unsigned char", "short",
                                    "uint16_t", "int",         "unsigned",      "long",
                                    "uint64_t", "float",       "double"};
  return kNames[static_cast<int>(type)];
}

std::string number(double whole) {
  return std::to_string(static_cast<std::int64_t>(whole));
}

std::string Value::bare() const {
  int depth = 0;
  for (std::size_t i = 0; i + 1 < text.size(); ++i) {
    depth += text[i] == '(' ? 1 : text[i] == ')' ? -1 : 0;
    if (depth == 0) {
      return text;
    }
  }
  return depth == 0 ? text : text.substr(1, text.size() - 2);
}

Value constant(double whole) {
  return {whole < 0 ? "(" + number(whole) + ")" : number(whole), Type::I32, {whole, whole}};
}

double Arithmetic::capacity(Type type) {
  return type == Type::F32   ? 0x1p22
         : type == Type::F64 ? 0x1p50
         : type >= Type::I64 ? 0x1p61
                             : 0x1p30;
}

double Arithmetic::limit(Type type) const {
  return is_floating(type) && may_round_ ? 1e20 : capacity(type);
}

Value Arithmetic::shrunk(const Value& value) const {
  if (value.range.magnitude() <= 100) {
    return value;
  }
  if (!is_floating(value.type)) {
    return wrapped(value, {-100, 100});
  }
  return may_round_ ? scaled(value, 100) : cast(wrapped(integer(value), {-100, 100}), value.type);
}

Value Arithmetic::integer(const Value& value) const {
  if (!is_floating(value.type)) {
    return value;
  }
  return cast(value, value.range.magnitude() <= capacity(Type::I32) ? Type::I32 : Type::I64);
}

Value Arithmetic::finite(const Value& value) const {
  if (!value.range.is_wild) {
    return value;
  }
  const Range range{std::clamp(std::floor(value.range.low), -1000.0, 0.0),
                    std::clamp(std::ceil(value.range.high), 0.0, 1000.0), value.range.is_whole};
  // The text's length stands in for a roll. Only a short text is repeated.
  const std::size_t form = value.text.size() < 60 ? value.text.size() % 4 : value.text.size() % 2;
  constexpr const char* kForms[] = {"fmin$3(fmax$3($0, $1), $2)", "fmax$3($1, fmin$3($2, $0))",
                                    "($0 >= $1 && $0 <= $2 ? $0 : 0)",
                                    "(isnan($0) || $0 < $1 ? $1 : $0 > $2 ? $2 : $0)"};
  return {format(kForms[form], {value.text, number(range.low), number(range.high),
                                value.type == Type::F32 ? "f" : ""}),
          value.type, range};
}

Value Arithmetic::assigned(const Value& value, Type type) const {
  if (type == Type::Bool) {
    return {value.text, type, kTruth};
  }
  if (is_floating(type)) {
    const Value kept = value.range.magnitude() <= limit(type) ? value : shrunk(value);
    return {kept.text, type, kept.range};
  }
  if (value.range.is_wild) {
    return assigned(finite(value), type);
  }
  const Range range{std::floor(value.range.low), std::ceil(value.range.high)};
  if (!is_floating(value.type)) {
    return {value.text, type, full_range(type).holds(range) ? range : full_range(type)};
  }
  if (range.magnitude() > capacity(Type::I64)) {
    return assigned(shrunk(value), type);
  }
  if (range.magnitude() > capacity(type) || !full_range(type).holds(range)) {
    return assigned(integer(value), type);
  }
  return {value.text, type, range};
}

Value Arithmetic::fitted(Value value, Type type, const Range& range) const {
  value = range.is_wild || type == Type::Bool ? value : finite(value);
  if (!range.holds(assigned(value, type).range)) {
    if (!is_floating(value.type) || range.is_whole) {
      value = integer(value);
      value = range.holds(value.range) ? value : wrapped(value, range);
    } else {
      value = scaled(value, std::min(range.high, -range.low));
    }
  }
  return assigned(value, type);
}

Value Arithmetic::cast(const Value& value, Type type) const {
  Value result = assigned(value, type);
  if (value.type != type || result.text != value.text) {
    result.text = format("(($0)$1)", {name_of(type), result.text});
  }
  return result;
}

Value Arithmetic::unary(const std::string& op, const Value& operand) const {
  if (op == "!") {
    return {"(!" + operand.text + ")", Type::I32, kTruth};
  }
  Value value = op == "~" ? integer(operand) : operand;
  const Type type = common_type(value.type, Type::I32);
  if (is_unsigned(type)) {
    return {"(" + op + value.text + ")", type, full_range(type)};
  }
  value = value.range.magnitude() <= limit(type) ? value : shrunk(value);
  const double less = op == "~" ? 1 : 0;
  return {"(" + op + value.text + ")",
          type,
          {-value.range.high - less, -value.range.low - less, value.range.is_whole,
           value.range.is_wild}};
}

Value Arithmetic::binary(const std::string& op, const Value& left, const Value& right) const {
  if (op == "/" || op == "%") {
    return divided(op, left, right);
  }
  if (op == "<<" || op == ">>") {
    return shifted(op, integer(left), integer(right));
  }
  const bool is_bitwise = op == "&" || op == "|" || op == "^";
  if (!is_bitwise && op != "+" && op != "-" && op != "*") {
    return infix(left, op, right, Type::I32, kTruth);
  }
  const Type type = common_type(left.type, right.type);
  if (is_bitwise && is_floating(type)) {
    return binary(op, integer(left), integer(right));
  }
  const Value a = assigned(left, type);
  const Value b = assigned(right, type);
  const Range range = combine(op, a.range, b.range, type);
  if (is_bitwise || (range.magnitude() <= limit(type) && (!is_unsigned(type) || range.low >= 0))) {
    return infix(a, op, b, type, range);
  }
  if (is_unsigned(type)) {
    return infix(a, op, b, type, full_range(type));
  }
  return left.range.magnitude() > right.range.magnitude() ? binary(op, shrunk(left), right)
                                                          : binary(op, left, shrunk(right));
}

Value Arithmetic::divided(const std::string& op, const Value& left, const Value& right) const {
  const Type type = common_type(left.type, right.type);
  if (is_floating(type) && (op == "%" || !may_round_)) {
    return divided(op, integer(left), integer(right));
  }
  Value divisor = right;
  if (right.range.low < 1) {
    divisor = binary("+", is_floating(right.type) ? call("fabs", right) : wrapped(right, {0, 15}),
                     constant(1));
    divisor.range.low = 1;
  }
  const Value dividend = assigned(left, type);
  Range range = dividend.range.with({0, 0, !is_floating(type), divisor.range.is_wild});
  if (op == "%") {
    range = {std::max(range.low, -divisor.range.high), std::min(range.high, divisor.range.high)};
  }
  return infix(dividend, op, divisor, type, range);
}

Value Arithmetic::shifted(const std::string& op, const Value& left, const Value& right) const {
  const Value count = Range{0, 15}.holds(right.range) ? right : wrapped(right, {0, 15});
  const Type type = common_type(left.type, Type::I32);
  if (op == ">>") {
    return infix(left, op, count, type, left.range.with({}));
  }
  if (is_unsigned(type)) {
    return infix(left, op, count, type, full_range(type));
  }
  const Value bits = Range{0, 255}.holds(left.range) ? left : wrapped(left, {0, 255});
  return infix(bits, op, count, type,
               {0, std::ldexp(bits.range.high, static_cast<int>(count.range.high))});
}

Value Arithmetic::either(const std::string& pattern, const Value& left, const Value& right) const {
  const Type type = common_type(left.type, right.type);
  const Value a = assigned(left, type);
  const Value b = assigned(right, type);
  return {format(pattern, {a.text, b.text}), type, a.range.with(b.range)};
}

Value Arithmetic::call(const std::string& function, const Value& operand) const {
  if (function == "sqrt" && !may_round_) {
    return call("fabs", operand);
  }
  const Type type = operand.type == Type::F32 ? Type::F32 : Type::F64;
  const Value value = assigned(function == "sqrt" ? call("fabs", operand) : operand, type);
  Range range{std::floor(value.range.low), std::ceil(value.range.high)};
  if (function == "fabs" || function == "sqrt") {
    range = {0, std::max(range.magnitude(), 1.0), function == "fabs" && value.range.is_whole};
  }
  range.is_wild = value.range.is_wild;
  return {format("$0$1($2)", {function, type == Type::F32 ? "f" : "", value.bare()}), type, range};
}

Value Arithmetic::call(const std::string& function, const Value& left, const Value& right) const {
  const Type type = left.type == Type::F32 ? Type::F32 : Type::F64;
  const Value a = assigned(left, type);
  const Value b = assigned(right, type);
  return {format("$0$1($2, $3)", {function, type == Type::F32 ? "f" : "", a.bare(), b.bare()}),
          type, a.range.with(b.range)};
}

}  // namespace pp::test::random

#include "ir/arithmetic.hpp"

#include <algorithm>
#include <bit>
#include <cmath>
#include <cstring>

namespace pp::compiler {
namespace {

static_assert(std::endian::native == std::endian::little);

Scalar wrap(uint64_t bits, Type type) {
  const int64_t spare = 64 - 8 * size_of(type);
  if (is_signed(type)) {
    return {.i = static_cast<int64_t>(bits << spare) >> spare};
  }
  return {.u = (bits << spare) >> spare};
}

Scalar rounded(double value, Type type) {
  return {.f = type == Type::F32 ? static_cast<float>(value) : value};
}

// A conversion sets a NaN's quiet bit. These two keep it as it was, so that copying floats copies
// any bits.
constexpr uint32_t kFloatQuiet = uint32_t{1} << 22;
constexpr uint64_t kDoubleQuiet = uint64_t{1} << 51;

double widened(uint32_t bits) {
  const double value = std::bit_cast<float>(bits);
  return std::isnan(value) && (bits & kFloatQuiet) == 0
             ? std::bit_cast<double>(std::bit_cast<uint64_t>(value) & ~kDoubleQuiet)
             : value;
}

uint32_t narrowed(double value) {
  const auto bits = std::bit_cast<uint32_t>(static_cast<float>(value));
  const bool is_signalling = std::isnan(value) && (bits & (kFloatQuiet - 1)) != 0 &&
                             (std::bit_cast<uint64_t>(value) & kDoubleQuiet) == 0;
  return is_signalling ? bits & ~kFloatQuiet : bits;
}

// C leaves a value out of range undefined; this is what x86-64 gives.
uint64_t truncate(double value, Type to) {
  if (to == Type::U64 && value >= 0x1p63 && value < 0x1p64) {
    return static_cast<uint64_t>(value);
  }
  const double limit = size_of(to) == 8 || to == Type::U32 ? 0x1p63 : 0x1p31;
  return static_cast<int64_t>(value >= -limit && value < limit ? value : -limit);
}

template <typename T>
bool compare(Op op, T left, T right) {
  switch (op) {
  case Op::Equal:
    return left == right;
  case Op::NotEqual:
    return left != right;
  case Op::Less:
    return left < right;
  case Op::LessEqual:
    return left <= right;
  case Op::Greater:
    return left > right;
  default:
    return left >= right;
  }
}

// A double has enough digits that rounding its result again gives the float's own.
double apply_floating(Op op, double left, double right) {
  switch (op) {
  case Op::Add:
    return left + right;
  case Op::Subtract:
    return left - right;
  case Op::Multiply:
    return left * right;
  case Op::Divide:
    return left / right;
  default:
    throw InternalError("an integer operation on floating operands");
  }
}

uint64_t apply_integer(Op op, Type type, Scalar left, Scalar right) {
  const bool sign = is_signed(type);
  const uint64_t shift = right.u & (8 * size_of(type) - 1);
  switch (op) {
  case Op::Add:
    return left.u + right.u;
  case Op::Subtract:
    return left.u - right.u;
  case Op::Multiply:
    return left.u * right.u;
  case Op::Divide:
    return sign ? left.i / right.i : left.u / right.u;
  case Op::Remainder:
    return sign ? left.i % right.i : left.u % right.u;
  case Op::BitAnd:
  case Op::And:
    return left.u & right.u;
  case Op::BitOr:
  case Op::Or:
    return left.u | right.u;
  case Op::BitXor:
    return left.u ^ right.u;
  case Op::ShiftLeft:
    return left.u << shift;
  case Op::ShiftRight:
    return sign ? left.i >> shift : left.u >> shift;
  case Op::Min:
    return sign ? std::min(left.i, right.i) : std::min(left.u, right.u);
  case Op::Max:
    return sign ? std::max(left.i, right.i) : std::max(left.u, right.u);
  default:
    throw InternalError("not a binary operation");
  }
}

}  // namespace

Scalar convert(Scalar value, Type from, Type to) {
  if (to == Type::Bool) {
    return {.i = is_float(from) ? value.f != 0 : value.i != 0};
  }
  if (is_float(from)) {
    return is_float(to) ? rounded(value.f, to) : wrap(truncate(value.f, to), to);
  }
  if (to == Type::F32) {
    return {.f = is_signed(from) ? static_cast<float>(value.i) : static_cast<float>(value.u)};
  }
  if (to == Type::F64) {
    return {.f = is_signed(from) ? static_cast<double>(value.i) : static_cast<double>(value.u)};
  }
  return wrap(value.u, to);
}

Scalar apply_unary(Op op, Type type, Scalar operand) {
  if (op == Op::Not) {
    return {.i = operand.i == 0};
  }
  if (op == Op::BitNot) {
    return wrap(~operand.u, type);
  }
  return is_float(type) ? Scalar{.f = -operand.f} : wrap(0 - operand.u, type);
}

std::optional<Scalar> apply_binary(Op op, Type type, Scalar left, Scalar right) {
  if (is_comparison(op)) {
    return Scalar{.i = is_float(type)    ? compare(op, left.f, right.f)
                       : is_signed(type) ? compare(op, left.i, right.i)
                                         : compare(op, left.u, right.u)};
  }
  if (is_float(type)) {
    return rounded(apply_floating(op, left.f, right.f), type);
  }
  if (op == Op::Divide || op == Op::Remainder) {
    if (right.i == 0 || (type == Type::I64 && right.i == -1 && left.i == INT64_MIN)) {
      return std::nullopt;
    }
  }
  return wrap(apply_integer(op, type, left, right), type);
}

Scalar load_scalar(const void* bytes, Type type) {
  uint64_t bits = 0;
  std::memcpy(&bits, bytes, size_of(type));
  if (type == Type::F32) {
    return {.f = widened(static_cast<uint32_t>(bits))};
  }
  return wrap(bits, type);
}

void store_scalar(void* bytes, Type type, Scalar value) {
  const uint64_t bits = type == Type::F32 ? narrowed(value.f) : value.u;
  std::memcpy(bytes, &bits, size_of(type));
}

}  // namespace pp::compiler

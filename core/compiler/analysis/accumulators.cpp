#include "analysis/accumulators.hpp"

#include <limits>

#include "ir/build.hpp"
#include "ir/math.hpp"

namespace pp::compiler {
namespace {

struct Spelling {
  ReduceOp op;
  std::string_view text;
};

// In the order of Combine.
constexpr Spelling kSpellings[] = {
    {ReduceOp::Add, "+"},    {ReduceOp::Multiply, "*"}, {ReduceOp::Min, "min"},
    {ReduceOp::Max, "max"},  {ReduceOp::Min, "min"},    {ReduceOp::Max, "max"},
    {ReduceOp::BitAnd, "&"}, {ReduceOp::BitOr, "|"},    {ReduceOp::BitXor, "^"},
    {ReduceOp::And, "&&"},   {ReduceOp::Or, "||"}};

}  // namespace

bool matches(ReduceOp op, Combine combine, Type type) {
  // On flags, the logical and the bitwise operators are used for each other.
  auto bitwise = [&](ReduceOp of) {
    const bool is_or = of == ReduceOp::Or || (of == ReduceOp::Add && type == Type::Bool);
    return of == ReduceOp::And ? ReduceOp::BitAnd : is_or ? ReduceOp::BitOr : of;
  };
  return bitwise(op) == bitwise(kSpellings[static_cast<int>(combine)].op);
}

std::string clause_text(Combine combine, const std::string& name) {
  return cat("reduction(", kSpellings[static_cast<int>(combine)].text, ':', name, ')');
}

Expr extreme(Type type, bool greatest) {
  if (is_float(type)) {
    return floating((greatest ? 1 : -1) * std::numeric_limits<double>::infinity(), type);
  }
  const uint64_t ones = type == Type::Bool ? 1 : ~uint64_t{0} >> (64 - 8 * size_of(type));
  const uint64_t high = is_signed(type) ? ones >> 1 : ones;
  return constant(type, {.u = greatest ? high : is_signed(type) ? ~high : 0});
}

Expr identity(Combine combine, Type type) {
  switch (combine) {
  case Combine::Add:
    // Adding +0 would change -0.
    return is_float(type) ? floating(-0.0, type) : integer(0, type);
  case Combine::Multiply:
  case Combine::And:
    return integer(1, type);
  case Combine::Min:
  case Combine::Max:
    return extreme(type, combine == Combine::Min);
  case Combine::LibraryMin:
  case Combine::LibraryMax:
    return floating(std::numeric_limits<double>::quiet_NaN(), type);
  case Combine::BitAnd:
  case Combine::Last:
    return integer(-1, type);
  default:
    return integer(0, type);
  }
}

Expr combined(Combine combine, const Expr& earlier, const Expr& later) {
  const Type type = earlier->type;
  auto in = [&](Type working, Op op) {
    return cast(type, binary(op, cast(working, earlier), cast(working, later)));
  };
  // Only the starting value can be a NaN. It stays, on whichever side a lane meets it.
  auto later_if = [&](const Expr& wins) {
    const Expr is_nan = is_float(type) ? binary(Op::NotEqual, later, later) : boolean(false);
    return select(binary(Op::Or, wins, is_nan), later, earlier);
  };
  // A partial result may overflow where the whole does not, so integers wrap.
  const Type wrapping = is_float(type) ? type : size_of(type) == 8 ? Type::U64 : Type::U32;
  switch (combine) {
  case Combine::Add:
    return in(wrapping, Op::Add);
  case Combine::Multiply:
    return in(wrapping, Op::Multiply);
  case Combine::Min:
    return later_if(less(later, earlier));
  case Combine::Max:
  case Combine::Last:
    return later_if(less(earlier, later));
  case Combine::LibraryMin:
    return call(math_function("fmin", type), {earlier, later});
  case Combine::LibraryMax:
    return call(math_function("fmax", type), {earlier, later});
  case Combine::BitAnd:
    return in(wrapping, Op::BitAnd);
  case Combine::BitOr:
    return in(wrapping, Op::BitOr);
  case Combine::BitXor:
    return in(wrapping, Op::BitXor);
  case Combine::And:
    return in(Type::Bool, Op::And);
  case Combine::Or:
    return in(Type::Bool, Op::Or);
  }
  throw InternalError("unknown reduction");
}

std::vector<Variable> variables_of(const std::vector<Accumulator>& accumulators) {
  std::vector<Variable> variables;
  for (const Accumulator& accumulator : accumulators) {
    variables.push_back(accumulator.variable);
    if (accumulator.payload) {
      variables.push_back(accumulator.payload);
    }
  }
  return variables;
}

Block reset(const std::vector<Accumulator>& accumulators) {
  Block block;
  for (const auto& [combine, variable, payload] : accumulators) {
    block.push_back(assign(variable, identity(combine, variable->type)));
    if (payload) {
      block.push_back(assign(payload, integer(0, payload->type)));
    }
  }
  return block;
}

Block merge(const std::vector<Accumulator>& accumulators, const std::vector<Expr>& others) {
  Block block;
  std::vector<Expr> values;
  for (const Expr& other : others) {
    values.push_back(let(block, "other", other));
  }
  auto next = values.begin();
  for (const auto& [combine, variable, payload] : accumulators) {
    const Expr other = *next++;
    if (payload) {
      block.push_back(assign(payload, select(less(read(variable), other), *next++, read(payload))));
    }
    block.push_back(assign(variable, combined(combine, read(variable), other)));
  }
  return block;
}

}  // namespace pp::compiler

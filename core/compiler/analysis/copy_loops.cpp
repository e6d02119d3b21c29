#include "analysis/copy_loops.hpp"

#include <algorithm>

#include "analysis/liveness.hpp"
#include "ir/build.hpp"
#include "ir/walk.hpp"

namespace pp::compiler {
namespace {

constexpr int64_t kWidest = 8;

Type unsigned_type(int64_t size) {
  return size == 8 ? Type::U64 : size == 4 ? Type::U32 : size == 2 ? Type::U16 : Type::U8;
}

// As an I64, without a division if the expression shows the factor. The remainder must be zero.
Expr quotient(const Expr& value, int64_t divisor) {
  const std::vector<Expr>& operands = value->operands;
  const bool is_wide = size_of(value->type) == 8 || is_signed(value->type);
  if (value->op == Op::Cast && size_of(value->type) == 8 && is_integer(operands[0]->type)) {
    return quotient(operands[0], divisor);
  }
  if (value->op == Op::Multiply && is_wide) {
    for (const int side : {1, 0}) {
      const Expr& factor = operands[side];
      const bool shows = is_constant(factor) ? factor->value.i % divisor == 0 : divisor == 1;
      if (shows) {
        return quotient(operands[1 - side], 1) * quotient(factor, divisor);
      }
    }
    const Expr& left = operands[0];
    if (left->op == Op::Multiply && std::ranges::any_of(left->operands, [&](const Expr& factor) {
          return is_constant(factor) && factor->value.i % divisor == 0;
        })) {
      return quotient(left, divisor) * quotient(operands[1], 1);
    }
  }
  return cast(Type::I64, value) / divisor;
}

// An argument, as an array of `type`.
struct Elements {
  Variable pointer;
  Expr first;
  Type type;
  Position position;

  Expr at(const Expr& i) const { return load_as(type, pointer, first + i, position); }
  Expr start() const { return address_as(type, pointer, first); }
  Stmt set(const Expr& i, Expr value) const {
    return store(pointer, first + i, std::move(value), position);
  }
};

// What the loop itself could change is read before it.
Expr settled(Block& block, const char* name, const Expr& value) {
  return has_load(value) ? let(block, name, value) : value;
}

Elements elements_at(Block& block, const Expr& address, Type type, const Position& position) {
  const Expr& index = address->operands[0];
  const int64_t own = size_of(address->type);
  const int64_t size = size_of(type);
  const Expr first = own >= size ? index * (own / size) : quotient(index, size / own);
  if (address->variable) {
    return {address->variable, settled(block, "first", first), type, position};
  }
  const Variable null = make_pointer("NULL", type, position);
  block.push_back(assign(null, address, position));
  return {null, integer(0), type, position};
}

Expr repeated(const Expr& byte, Type type) {
  if (is_constant(byte, 0)) {
    return integer(0, type);
  }
  const Type wide = size_of(type) == 8 ? Type::U64 : Type::U32;
  return cast(type, cast(wide, cast(Type::U8, byte)) * 0x0101010101010101);
}

template <typename Step>
Stmt each_element(const Expr& count, Marking marking, const Position& position, const Step& step) {
  if (is_constant(count, 1)) {
    return step(integer(0));
  }
  const Variable counter = make_variable("element", Type::I64, position);
  Stmt loop = for_count(counter, count, {step(read(counter))}, position);
  loop.marking = marking;
  return loop;
}

}  // namespace

CopyLoops::CopyLoops(const Block& body) {
  for (const Variable& variable : assigned_variables(body)) {
    divisors_[variable] = kWidest;
  }
  for (const Variable& input : exposed_variables(body)) {
    divisors_.erase(input);
  }
  for (bool has_changed = true; has_changed;) {
    has_changed = false;
    const auto limit = [&](const Variable& variable, int64_t divisor) {
      if (const auto found = divisors_.find(variable);
          found != divisors_.end() && divisor < found->second) {
        found->second = divisor;
        has_changed = true;
      }
    };
    for_each_stmt(body, [&](const Stmt& stmt) {
      limit(stmt.variable, stmt.kind == StmtKind::Assign ? known_divisor(stmt.value) : 1);
      limit(stmt.old, 1);
    });
  }
}

int64_t CopyLoops::known_divisor(const Expr& value) const {
  if (!is_integer(value->type) || value->type == Type::Bool) {
    return 1;
  }
  const auto operand = [&](size_t i) { return known_divisor(value->operands[i]); };
  switch (value->op) {
  case Op::Constant:
    return int64_t{1} << __builtin_ctzll(value->value.u | kWidest);
  case Op::Read: {
    const auto found = divisors_.find(value->variable);
    return found == divisors_.end() ? 1 : found->second;
  }
  case Op::Cast:
  case Op::ExactCast:
  case Op::Negate:
    return operand(0);
  case Op::Add:
  case Op::Subtract:
    return std::min(operand(0), operand(1));
  case Op::Select:
    return std::min(operand(1), operand(2));
  case Op::Multiply:
    return std::min(operand(0) * operand(1), kWidest);
  default:
    return 1;
  }
}

// C lets us take a pointer to be aligned for its own type, and for the type that it is used as.
int64_t CopyLoops::known_alignment(const Expr& address) const {
  const int64_t own = size_of(address->type);
  const int64_t of_base = address->variable ? size_of(address->variable->type) : 1;
  return std::max(own, std::min(of_base, own * known_divisor(address->operands[0])));
}

// The arrays' own type where that serves, so that the loop needs no view.
Type CopyLoops::element_type(const Stmt& request) const {
  const Expr& to = request.values[0];
  const Expr& source = request.values[1];
  const bool is_copy = request.service == Service::Copy;
  int64_t size = std::min(known_divisor(request.values[2]), known_alignment(to));
  size = is_copy ? std::min(size, known_alignment(source)) : size;
  const Type own =
      to->variable && size_of(to->variable->type) == size ? to->variable->type : to->type;
  // A floating value or a bool cannot be trusted to carry just any bits.
  const bool is_alike =
      is_copy ? source->type == own || (source->variable && source->variable->type == own)
              : is_constant(source, 0);
  const bool serves = size_of(own) == size && (is_alike || (is_integer(own) && own != Type::Bool));
  return serves ? own : unsigned_type(size);
}

Block CopyLoops::expand(const Stmt& request, Marking marking) const {
  const Position& position = request.position;
  const Type type = element_type(request);
  Block block;
  const Expr count = settled(block, "count", quotient(request.values[2], size_of(type)));
  const Elements to = elements_at(block, request.values[0], type, position);
  if (request.service == Service::Fill) {
    const Expr value = settled(block, "value", repeated(request.values[1], type));
    block.push_back(
        each_element(count, marking, position, [&](const Expr& i) { return to.set(i, value); }));
    return block;
  }
  const Elements from = elements_at(block, request.values[1], type, position);
  const auto copy = [&](const Elements& target, const Elements& source, bool is_backward = false) {
    return each_element(count, marking, position, [&](const Expr& done) {
      const Expr i = is_backward ? count - done - 1 : done;
      return target.set(i, source.at(i));
    });
  };
  if (request.text != "memmove") {
    block.push_back(copy(to, from));
  } else if (marking == Marking::None) {
    block.push_back(if_then(at_most(to.start(), from.start()), {copy(to, from)},
                            {copy(to, from, true)}, position));
  } else {
    // Two parallel passes beat one serial pass.
    const Elements between{make_pointer("moved", type, position), integer(0), type, position};
    block.push_back(declare_array(between.pointer, count, position));
    block.push_back(copy(between, from));
    block.push_back(copy(to, between));
  }
  return block;
}

}  // namespace pp::compiler

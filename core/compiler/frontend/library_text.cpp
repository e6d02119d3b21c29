// Measuring and comparing strings and bytes, as loops.
#include "frontend/library.hpp"
#include "ir/build.hpp"

namespace pp::compiler::frontend {
namespace {

// Steps `offset` from zero until `is_done`.
Block search(const Variable& offset, const Expr& is_done, const Position& position) {
  return {assign(offset, integer(0), position),
          while_true({if_then(is_done, {simple_stmt(StmtKind::Break, position)}, {}, position),
                      assign(offset, read(offset) + 1, position)},
                     position)};
}

}  // namespace

// As an unsigned byte in an int.
Expr Library::byte_at(size_t index, const Expr& offset) const {
  const Value bytes = converted(pointer(index), pointer_to(CType::of(Type::U8)), position_, true);
  const Value place = binary_operation("+", bytes, scalar_value(offset), position_);
  return cast(Type::I32, dereferenced(place, position_).expr);
}

std::optional<Value> Library::lower_length() {
  if (name_ != "strlen") {
    return std::nullopt;
  }
  take_arguments(1);
  if (const std::optional<std::string> text = lowering_.string_at(arguments_[0])) {
    return scalar_value(integer(std::ssize(*text), Type::U64));
  }
  const Variable length = make_variable("length", Type::I64, position_);
  append(lowering_.block_,
         search(length, equal(byte_at(0, read(length)), integer(0, Type::I32)), position_));
  return scalar_value(cast(Type::U64, read(length)));
}

std::optional<Value> Library::lower_comparison() {
  if (!is_among(name_, "strcmp strncmp memcmp")) {
    return std::nullopt;
  }
  const bool has_limit = name_ != "strcmp";
  take_arguments(has_limit ? 3 : 2);
  const Variable offset = make_variable("offset", Type::I64, position_);
  const Expr zero = integer(0, Type::I32);
  const Expr first = byte_at(0, read(offset));
  const Expr difference = first - byte_at(1, read(offset));
  const Expr is_at_limit =
      has_limit ? equal(cast(Type::U64, read(offset)), number(2, Type::U64)) : boolean(false);
  const Expr is_at_end = name_ == "memcmp" ? boolean(false) : equal(first, zero);
  append(lowering_.block_,
         search(offset, either(is_at_limit, either(negation(equal(difference, zero)), is_at_end)),
                position_));
  return scalar_value(saved(select(is_at_limit, zero, difference)));
}

}  // namespace pp::compiler::frontend

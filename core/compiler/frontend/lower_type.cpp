// From the syntax of types to the types, with structs laid out as the host's C ABI says.
#include <bit>

#include "frontend/lowering.hpp"

namespace pp::compiler::frontend {
namespace {

constexpr int64_t kMaxAlignment = int64_t{1} << 28;  // as in gcc

const CType& require_flat(const CType& element, const Position& position) {
  if (element.is_pointer()) {
    refuse_pointer_to_pointers(position);
  }
  size_t rank = 0;
  for (const CType* inner = &element; inner->is_array(); inner = inner->element.get()) {
    NestingGuard::check(++rank, kMaxNesting, position);
  }
  return element;
}

int64_t round_up(int64_t value, int64_t multiple) {
  return (value + multiple - 1) / multiple * multiple;
}

// Its size in bytes.
int64_t check_member(const Declaration& member, const CType& type, const RecordSyntax& record) {
  const auto refuse = [&](std::string_view what, std::string_view advice) {
    throw SourceError(member.position, cat(what, " ('", member.name, "' in '", record.name,
                                           "') is not supported; ", advice));
  };
  if (type.is_pointer()) {
    refuse("a struct that holds a pointer", "pass that array as a parameter of its own");
  }
  const Expr size = type.is_array() && !type.length ? integer(0) : byte_size(type, member.position);
  if (!is_constant(size) || is_constant(size, 0)) {
    refuse("a member of no fixed length", "give it a constant length, or keep it outside");
  }
  CType natural = type;
  while (natural.is_array()) {
    natural = CType(*natural.element);
  }
  natural.alignment = 0;
  if (alignment_of(type) < alignment_of(natural)) {
    refuse("a member with less than its natural alignment", "remove the attribute");
  }
  return size->value.i;
}

void add_field(RecordType& record, const Field& field) {
  const Type common = field.type.record ? field.type.record->common : field.type.scalar;
  record.common = record.fields.empty() || record.common == common ? common : Type::Void;
  record.payload += payload_of(field.type);
  record.fields.push_back(field);
  if (!field.name.empty()) {
    record.layout.members.push_back({field.name, data_type_of(field.type), field.offset});
    return;
  }
  for (const Record::Member& inner : field.type.record->layout.members) {
    record.layout.members.push_back({inner.name, inner.type, field.offset + inner.offset});
  }
}

}  // namespace

CType Lowering::resolve(const TypeSyntax& syntax) {
  const NestingGuard guard = nest(syntax.position);
  const CType type = resolve_unqualified(syntax);
  return syntax.is_const ? with_const(type) : type;
}

CType Lowering::resolve_unqualified(const TypeSyntax& syntax) {
  switch (syntax.form) {
  case TypeForm::Basic:
    return {.scalar = syntax.scalar, .is_plain_char = syntax.is_plain_char};
  case TypeForm::Named:
    if (is_among(syntax.name, "omp_lock_t omp_nest_lock_t")) {
      throw SourceError(syntax.position, cat("locks ('", syntax.name,
                                             "') are not supported; use 'atomic' or 'reduction'"));
    }
    return look_up(syntax.name, syntax.position).value.type;
  case TypeForm::Enum: {
    // As gcc chooses it.
    const bool is_negative = std::ranges::any_of(syntax.members, [&](const Declaration& member) {
      return enumerator_value(member).expr->value.i < 0;
    });
    return CType::of(is_negative ? Type::I32 : Type::U32);
  }
  case TypeForm::Pointer: {
    const CType element = resolve(*syntax.inner);
    if (element.points_to_pointer()) {
      refuse_pointer_to_pointers(syntax.position);
    }
    return pointer_to(element);
  }
  case TypeForm::Array:
    return resolve_array(syntax);
  case TypeForm::Typeof: {
    if (syntax.inner != nullptr) {
      return resolve(*syntax.inner);
    }
    CType type;
    collect([&] { type = evaluate(*syntax.operand).type; });
    return type;
  }
  case TypeForm::Record:
    return resolve_record(*syntax.record);
  case TypeForm::Function:
    throw SourceError(syntax.position,
                      "a function pointer is not supported; call the function by its name");
  case TypeForm::Unsupported:
    break;
  }
  throw SourceError(syntax.position, syntax.name);
}

CType Lowering::resolve_array(const TypeSyntax& syntax) {
  const CType element = require_flat(resolve(*syntax.inner), syntax.position);
  if (syntax.operand == nullptr) {
    return array_of(element, nullptr);
  }
  const Value length = value_of(*syntax.operand);
  if (!length.type.is_integral() || (is_constant(length.expr) && length.expr->value.i < 0)) {
    throw SourceError(syntax.operand->position,
                      "an array's length must be an integer from 0 up; cast it, or check its sign");
  }
  const Expr size = byte_size(element, syntax.position);
  if (is_constant(length.expr) && is_constant(size) && size->value.i > 0 &&
      length.expr->value.i > kMaxObjectBytes / size->value.i) {
    throw SourceError(syntax.operand->position, "the array is too large; shorten it");
  }
  return array_of(element, cast(Type::I64, unchanging(length.expr, syntax.position)));
}

// An array parameter is a pointer, and its first length means nothing.
CType Lowering::resolve_parameter(const Declaration& parameter) {
  if (parameter.type->form == TypeForm::Array) {
    return pointer_to(require_flat(resolve(*parameter.type->inner), parameter.position));
  }
  const CType type = resolve(*parameter.type);
  return type.is_array() ? pointer_to(*type.element) : type;
}

CType Lowering::resolve_typedef(const Declaration& declaration) {
  CType type = resolve(*declaration.type);
  if (!declaration.alignments.empty()) {
    type.alignment = largest_alignment(declaration.alignments);
  }
  return type;
}

int64_t Lowering::largest_alignment(const std::vector<const Node*>& requests) {
  int64_t largest = 0;
  for (const Node* request : requests) {
    const Scalar bytes = integer_constant(*request, "an alignment")->value;
    if (std::popcount(bytes.u) > 1 || bytes.u > kMaxAlignment) {
      throw SourceError(request->position, "an alignment must be a power of two; use 64, say");
    }
    largest = std::max(largest, bytes.i);
  }
  return largest;
}

CType Lowering::resolve_record(const RecordSyntax& syntax) {
  // Within itself, a struct is only declared.
  if (const auto known = records_.find(&syntax); known != records_.end()) {
    return known->second;
  }
  if (syntax.error) {
    throw SourceError(*syntax.error);
  }
  CType& type = records_[&syntax] =
      record_of(std::make_shared<const RecordType>(RecordType{.layout = {.name = syntax.name}}));
  if (syntax.is_complete) {
    try {
      const auto complete = [&] { return std::make_shared<const RecordType>(lay_out(syntax)); };
      type = record_of(syntax.is_file_scope ? at_file_scope(frame().unit, complete) : complete());
    } catch (const SourceError&) {
      records_.erase(&syntax);
      throw;
    }
  }
  return type;
}

RecordType Lowering::lay_out(const RecordSyntax& syntax) {
  if (syntax.members.empty()) {
    throw SourceError(syntax.position, "a struct with no members is not supported; give it one");
  }
  RecordType record{.layout = {.name = syntax.name}, .is_union = syntax.is_union};
  Record& layout = record.layout;
  for (const Declaration& member : syntax.members) {
    const CType type = resolve(*member.type);
    const int64_t size = check_member(member, type, syntax);
    const int64_t alignment = std::max(alignment_of(type), largest_alignment(member.alignments));
    if (syntax.packing != 0 && alignment > syntax.packing) {
      throw SourceError(member.position,
                        cat("'#pragma pack' lowers the alignment of '", member.name,
                            "', which is not supported; remove it, and order members by size"));
    }
    const int64_t offset = syntax.is_union ? 0 : round_up(layout.size, alignment);
    layout.size = std::max(layout.size, offset + size);
    layout.alignment = std::max(layout.alignment, alignment);
    if (layout.size > kMaxObjectBytes) {
      throw SourceError(member.position, cat('\'', syntax.name, "' is too large; split it"));
    }
    add_field(record, {member.name, type, offset});
  }
  layout.alignment = std::max(layout.alignment, largest_alignment(syntax.alignments));
  layout.size = round_up(layout.size, layout.alignment);
  record.payload = syntax.is_union ? layout.size : record.payload;
  has_mixed_union_ |= syntax.is_union && record.common == Type::Void;
  return record;
}

Value Lowering::lower_offsetof(const Node& node) {
  const CType type = resolve(*node.type);
  Value place{type, address(make_pointer("base", type.unit()), integer(0))};
  for (const Node* designator : node.operands) {
    const Position& position = designator->position;
    place = designator->operands.empty()
                ? member_of(place, designator->text, position)
                : dereferenced(binary_operation("+", decayed(place),
                                                value_of(*designator->operands[0]), position),
                               position);
  }
  return scalar_value(cast(Type::U64, binary(Op::Multiply, place.expr->operands[0],
                                             integer(size_of(place.expr->type)))));
}

}  // namespace pp::compiler::frontend

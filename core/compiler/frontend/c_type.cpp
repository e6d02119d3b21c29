#include "frontend/c_type.hpp"

#include <algorithm>

namespace pp::compiler::frontend {
namespace {

// Each file of a module has its own copy of a header's structs.
bool are_alike(const RecordType& left, const RecordType& right) {
  const auto match = [](const Field& first, const Field& second) {
    return first.name == second.name && first.offset == second.offset &&
           have_one_shape(first.type, second.type);
  };
  if (&left == &right || left.fields.empty() || right.fields.empty()) {
    return left.layout.name == right.layout.name;
  }
  return left.layout.size == right.layout.size &&
         std::ranges::equal(left.fields, right.fields, match);
}

bool find_member(const RecordType& record, const std::string& name, std::vector<size_t>& path) {
  for (size_t i = 0; i < record.fields.size(); i++) {
    const Field& field = record.fields[i];
    path.push_back(i);
    if (field.name.empty() ? find_member(*field.type.record, name, path) : field.name == name) {
      return true;
    }
    path.pop_back();
  }
  return false;
}

void require_definition(const CType& record, const Position& position) {
  if (record.record->fields.empty()) {
    throw SourceError(position, cat('\'', describe(record),
                                    "' has no definition here; include the header that has it"));
  }
}

}  // namespace

CType pointer_to(const CType& element) {
  return {.kind = CType::Kind::Pointer,
          .scalar = element.scalar,
          .is_plain_char = element.is_plain_char,
          .element = std::make_shared<const CType>(element),
          .record = element.record};
}

CType array_of(const CType& element, Expr length) {
  CType array = pointer_to(element);
  array.kind = CType::Kind::Array;
  array.is_const = element.is_const;
  array.length = std::move(length);
  return array;
}

CType record_of(std::shared_ptr<const RecordType> record) {
  const int64_t alignment = record->layout.alignment;
  const Type unit = alignment == 1   ? Type::U8
                    : alignment == 2 ? Type::U16
                    : alignment == 4 ? Type::U32
                                     : Type::U64;
  return {.kind = CType::Kind::Record, .scalar = unit, .record = std::move(record)};
}

CType with_const(CType type) {
  if (type.is_array()) {
    type.element = std::make_shared<const CType>(with_const(*type.element));
  }
  type.is_const = true;
  return type;
}

std::string describe(const CType& type) {
  constexpr std::string_view kNames[] = {"void",  "_Bool",          "signed char", "unsigned char",
                                         "short", "unsigned short", "int",         "unsigned int",
                                         "long",  "unsigned long",  "float",       "double"};
  if (type.points_to_pointer()) {
    return describe(*type.element) + '*';
  }
  std::string text(type.is_plain_char ? "char" : kNames[static_cast<int>(type.scalar)]);
  text = type.record ? type.record->layout.name : text;
  const CType* inner = &type;
  if (type.is_pointer()) {
    inner = type.element.get();
    text += inner->is_array() ? " (*)" : " *";
  }
  for (; inner->is_array(); inner = inner->element.get()) {
    const bool is_known = inner->length && is_constant(inner->length);
    text += is_known ? cat('[', inner->length->value.i, ']') : "[]";
  }
  return text;
}

bool have_one_shape(const CType& left, const CType& right) {
  if (left.kind != right.kind) {
    return false;
  }
  if (left.is_record()) {
    return are_alike(*left.record, *right.record);
  }
  if (left.length && right.length && is_constant(left.length) && is_constant(right.length) &&
      !same(left.length, right.length)) {
    return false;
  }
  return left.element ? have_one_shape(*left.element, *right.element) : left.scalar == right.scalar;
}

Expr scalar_count(const CType& type, const Position& position) {
  if (type.is_record()) {
    require_definition(type, position);
    return integer(type.record->layout.size / size_of(type.scalar));
  }
  if (!type.is_array()) {
    return integer(1);
  }
  if (!type.length) {
    throw SourceError(position,
                      cat("the size of '", describe(type), "' is not known; give its length"));
  }
  return binary(Op::Multiply, type.length, scalar_count(*type.element, position));
}

Expr byte_size(const CType& type, const Position& position) {
  if (type.is_void()) {
    throw SourceError(position, "'void' has no size; name the type of the data");
  }
  const int64_t unit = type.is_pointer() ? int64_t{sizeof(void*)} : size_of(type.scalar);
  return binary(Op::Multiply, scalar_count(type, position), integer(unit));
}

int64_t alignment_of(const CType& type) {
  return type.alignment != 0 ? type.alignment
         : type.is_array()   ? alignment_of(*type.element)
         : type.is_pointer() ? int64_t{alignof(void*)}
         : type.is_record()  ? type.record->layout.alignment
                             : size_of(type.unit());
}

int64_t payload_of(const CType& type) {
  return type.is_array()    ? type.length->value.i * payload_of(*type.element)
         : type.is_record() ? type.record->payload
                            : size_of(type.scalar);
}

DataType data_type_of(const CType& type) {
  DataType data{.scalar = type.unit(), .is_plain_char = type.is_plain_char};
  if (type.record && !type.record->fields.empty()) {
    data.scalar = Type::Void;
    data.record = {type.record, &type.record->layout};
  }
  const CType* inner = type.is_pointer() ? type.element.get() : &type;
  for (; inner->is_array(); inner = inner->element.get()) {
    data.extents.push_back(inner->length && is_constant(inner->length) ? inner->length->value.i
                                                                       : 0);
  }
  return data;
}

Variable make_typed_pointer(const std::string& name, const CType& type, const Position& position) {
  VariableInfo info{.name = name, .type = type.unit(), .is_pointer = true, .position = position};
  if (!type.is_pointer() || type.record || type.element->is_array()) {
    info.layout = std::make_shared<const DataType>(data_type_of(type));
  }
  return std::make_shared<const VariableInfo>(std::move(info));
}

std::vector<size_t> path_to_member(const CType& type, const std::string& name,
                                   const Position& position) {
  if (!type.is_record()) {
    throw SourceError(position,
                      cat('\'', describe(type), "' is not a struct, so it has no member '", name,
                          type.record ? "'; use '->' or an index" : "'"));
  }
  require_definition(type, position);
  std::vector<size_t> path;
  if (!find_member(*type.record, name, path)) {
    std::vector<std::string> names;
    for (const Record::Member& member : type.record->layout.members) {
      names.push_back(member.name);
    }
    throw SourceError(position, cat('\'', describe(type), "' has no member '", name, "'; it has ",
                                    join(names, ", ")));
  }
  return path;
}

Type promoted(Type type) {
  return size_of(type) < 4 ? Type::I32 : type;
}

Type common_type(Type left, Type right) {
  // From I32 on, the types are numbered in the order in which they win.
  return std::max(promoted(left), promoted(right));
}

}  // namespace pp::compiler::frontend

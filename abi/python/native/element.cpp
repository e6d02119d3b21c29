#include "element.hpp"

#include <algorithm>
#include <array>
#include <bit>

namespace pp::python {
namespace {

enum : uint8_t { kSigned = 0, kUnsigned = 1, kFloat = 2, kBrainFloat = 4, kComplex = 5, kBool = 6 };

constexpr std::array<NumberType, 11> kNumbers = {{{PP_TYPE_BOOL, "bool", "?", {kBool, 8, 1}},
                                                  {PP_TYPE_I8, "int8", "b", {kSigned, 8, 1}},
                                                  {PP_TYPE_U8, "uint8", "B", {kUnsigned, 8, 1}},
                                                  {PP_TYPE_I16, "int16", "h", {kSigned, 16, 1}},
                                                  {PP_TYPE_U16, "uint16", "H", {kUnsigned, 16, 1}},
                                                  {PP_TYPE_I32, "int32", "i", {kSigned, 32, 1}},
                                                  {PP_TYPE_U32, "uint32", "I", {kUnsigned, 32, 1}},
                                                  {PP_TYPE_I64, "int64", "l", {kSigned, 64, 1}},
                                                  {PP_TYPE_U64, "uint64", "L", {kUnsigned, 64, 1}},
                                                  {PP_TYPE_F32, "float32", "f", {kFloat, 32, 1}},
                                                  {PP_TYPE_F64, "float64", "d", {kFloat, 64, 1}}}};

static_assert(std::endian::native == std::endian::little);

ElementType unknown(const std::string& name, size_t size) {
  return {PP_TYPE_VOID, size, to_text(name)};
}

std::string name_of(const ElementType& type) {
  return type.type == PP_TYPE_RECORD ? "structs" : to_utf8(type.describe());
}

template <typename Visit>
void for_each_member(const pp_record* record, const Visit& visit) {
  const size_t count = query<pp_record_info>(pp_record_get_info, record).member_count;
  for (size_t index = 0; index < count; ++index) {
    visit(query<pp_member>(pp_record_get_member, record, index));
  }
}

// The type of all the struct's numbers, if they have one and fill it.
pp_type find_only_number(const pp_record* record) {
  pp_type only = PP_TYPE_VOID;
  size_t end = 0;
  bool is_row = true;
  for_each_member(record, [&](const pp_member& member) {
    const pp_type type = member.record != nullptr ? find_only_number(member.record) : member.type;
    is_row = is_row && type != PP_TYPE_VOID && member.offset == end && (end == 0 || type == only);
    only = type;
    size_t size = DeclaredType(member.type, member.record).size();
    for (const int64_t extent : Shape(member.extents, member.rank)) {
      size *= static_cast<size_t>(extent);
    }
    end += size;
  });
  return is_row && end == query<pp_record_info>(pp_record_get_info, record).size ? only
                                                                                 : PP_TYPE_VOID;
}

}  // namespace

const NumberType& number_type(pp_type type) {
  return kNumbers.at(type - PP_TYPE_BOOL);
}

ElementType ElementType::of(pp_type number) {
  return {number, number_type(number).size()};
}

ElementType ElementType::of_dlpack(dlpack::Type type) {
  const auto* const found = std::ranges::find(kNumbers, type, &NumberType::dlpack);
  if (found != kNumbers.end()) {
    return of(found->type);
  }
  const std::string bits = std::to_string(type.bits);
  const std::string name = type.lanes != 1            ? "vectors"
                           : type.code == kFloat      ? "float" + bits
                           : type.code == kBrainFloat ? "bfloat" + bits
                           : type.code == kComplex    ? "complex" + bits
                                                      : "an unknown type of " + bits + " bits";
  return unknown(name, type.bits * type.lanes / 8);
}

ElementType ElementType::of_format(std::string_view format, size_t size) {
  const auto is_among = [](std::string_view text, std::string_view letters) {
    return text.size() == 1 && letters.find(text[0]) != std::string_view::npos;
  };
  const bool is_big_endian = is_among(format.substr(0, 1), ">!") && size > 1;
  const std::string_view code = format.substr(is_among(format.substr(0, 1), "@=<>!^") ? 1 : 0);
  const int kind = is_among(code, "bhilqn")       ? kSigned
                   : is_among(code, "BHILQNc")    ? kUnsigned
                   : is_among(code, "efd")        ? kFloat
                   : is_among(code, "?")          ? kBool
                   : code == "Zf" || code == "Zd" ? kComplex
                                                  : -1;
  if (kind < 0) {
    return unknown("the format '" + std::string(format) + "'", size);
  }
  ElementType type = of_dlpack({static_cast<uint8_t>(kind), static_cast<uint8_t>(8 * size), 1});
  return is_big_endian ? unknown("big-endian " + name_of(type), size) : type;
}

ElementType ElementType::of_dtype(nb::handle dtype) {
  const nb::object resolved = helper("perfport._structs", "resolve_dtype")(dtype);
  if (!nb::isinstance<nb::str>(resolved)) {
    return {PP_TYPE_RECORD, nb::cast<size_t>(resolved.attr("itemsize")), resolved};
  }
  const std::string name = to_utf8(resolved);
  const auto* const found = std::ranges::find(kNumbers, name, &NumberType::name);
  return found != kNumbers.end() ? of(found->type) : ElementType{PP_TYPE_VOID, 0, resolved};
}

nb::object ElementType::describe() const {
  return dtype.is_valid() ? dtype : nb::str(number_type(type).name);
}

DeclaredType::DeclaredType(pp_type type, const pp_record* record, bool is_plain_char)
    : type_(type), record_(record), is_plain_char_(is_plain_char), name_("void") {
  if (record != nullptr) {
    const auto info = query<pp_record_info>(pp_record_get_info, record);
    size_ = info.size;
    name_ = info.name;
    only_number_ = find_only_number(record);
  } else if (type != PP_TYPE_VOID) {
    size_ = number_type(type).size();
    name_ = number_type(type).name;
  }
}

nb::object DeclaredType::describe() const {
  if (record_ == nullptr) {
    return to_text(name_);
  }
  nb::list members;
  for_each_member(record_, [&](const pp_member& member) {
    nb::list shape;
    for (const int64_t extent : Shape(member.extents, member.rank)) {
      shape.append(extent);
    }
    members.append(nb::make_tuple(to_text(member.name), member.offset,
                                  DeclaredType(member.type, member.record).describe(), shape));
  });
  return helper("perfport._structs", "make_layout")(members, size_);
}

void DeclaredType::require(const Subject& subject, const ElementType& given, Shape shape) const {
  if (record_ != nullptr) {
    return require_structs(subject, given, shape);
  }
  const bool is_text = is_plain_char_ && (given.type == PP_TYPE_I8 || given.type == PP_TYPE_U8);
  if (given.type != type_ && !is_text) {
    subject.refuse(PyExc_TypeError, "needs elements of " + name_ + ", not of " + name_of(given));
  }
}

void DeclaredType::require_structs(const Subject& subject, const ElementType& given,
                                   Shape shape) const {
  if (given.type == PP_TYPE_RECORD) {
    if (!given.dtype.is(accepted_dtype_)) {
      const nb::object why = helper("perfport._structs", "find_mismatch")(describe(), given.dtype);
      if (!why.is_none()) {
        subject.refuse(PyExc_TypeError, "is not laid out as " + name_ + ": " + to_utf8(why));
      }
      accepted_dtype_ = given.dtype;
    }
    return;
  }
  // Libraries for GPUs have no structured dtypes.
  const auto count = static_cast<int64_t>(
      only_number_ != PP_TYPE_VOID ? size_ / number_type(only_number_).size() : 0);
  if (count > 0 && given.type == only_number_ && !shape.empty() && shape.back() == count) {
    return;
  }
  std::string wanted = "needs a structured dtype for " + name_;
  if (count > 0) {
    wanted += std::string(", or ") + number_type(only_number_).name + " with a last axis of " +
              std::to_string(count);
  }
  subject.refuse(PyExc_TypeError,
                 wanted + ", not " + name_of(given) +
                     (shape.empty() ? "" : " with a last axis of " + std::to_string(shape.back())));
}

}  // namespace pp::python

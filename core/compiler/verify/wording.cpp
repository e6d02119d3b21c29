#include "verify/wording.hpp"

#include <algorithm>
#include <array>
#include <charconv>

namespace pp::compiler::checking {
namespace {

// Outermost first, in bytes, down to the element's own. Empty if an extent is not known.
std::vector<int64_t> strides_of(const DataType& type, size_t first_extent) {
  std::vector<int64_t> strides = {element_size(type)};
  for (size_t i = type.extents.size(); i-- > first_extent;) {
    if (type.extents[i] <= 0) {
      return {};
    }
    strides.insert(strides.begin(), strides.front() * type.extents[i]);
  }
  return strides;
}

// Leaves in `offset` what is inside the element.
std::string subscripts(const std::vector<int64_t>& strides, int64_t& offset) {
  std::string text;
  for (const int64_t stride : strides) {
    const int64_t index = offset / stride - (offset % stride < 0 ? 1 : 0);
    text += cat('[', index, ']');
    offset = (offset % stride + stride) % stride;
  }
  return text;
}

std::string member_path(const DataType& type, int64_t offset, int64_t size) {
  if (!type.record) {
    return "";
  }
  for (const Record::Member& member : type.record->members) {
    const std::vector<int64_t> strides = strides_of(member.type, 0);
    int64_t inside = offset - member.offset;
    if (member.name.empty() || strides.empty() || inside < 0 || inside + size > strides[0]) {
      continue;
    }
    const std::string indices = subscripts({strides.begin() + 1, strides.end()}, inside);
    return cat('.', member.name, indices, member_path(member.type, inside, size));
  }
  return "";
}

template <typename... Arguments>
std::string characters(Arguments... arguments) {
  std::array<char, 32> text{};
  return {text.data(), std::to_chars(text.data(), text.data() + text.size(), arguments...).ptr};
}

}  // namespace

std::string describe_element(const Object& object, int64_t offset, int64_t size,
                             std::vector<int64_t> strides) {
  const int64_t unit = element_size(object.layout);
  if (object.is_single && offset >= 0 && offset < unit) {
    return object.name + member_path(object.layout, offset, size);
  }
  std::erase_if(strides, [&](int64_t stride) { return stride <= unit || stride % unit != 0; });
  strides.push_back(unit);
  std::ranges::sort(strides, std::greater());
  const auto is_no_dimension = [](int64_t outer, int64_t inner) {
    return outer == inner || outer % inner != 0;
  };
  if (const std::vector<int64_t> declared = strides_of(object.layout, 0); declared.size() > 1) {
    strides = declared;
  } else if (std::ranges::adjacent_find(strides, is_no_dimension) != strides.end()) {
    strides = {unit};
  }
  const std::string indices = subscripts(strides, offset);
  return object.name + indices + member_path(object.layout, offset, size);
}

std::string describe_value(Scalar value, Type type) {
  if (is_float(type)) {
    return type == Type::F32 ? characters(static_cast<float>(value.f)) : characters(value.f);
  }
  return is_signed(type) ? cat(value.i) : cat(value.u);
}

std::string describe_amount(double amount) {
  return characters(amount, std::chars_format::general, 2);
}

std::string describe_counter(const Variable& counter, Scalar value) {
  return cat(counter->name, " = ", describe_value(value, counter->type));
}

}  // namespace pp::compiler::checking

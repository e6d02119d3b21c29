#include "analysis/names.hpp"

#include <algorithm>

#include "analysis/ranges.hpp"

namespace pp::compiler {
namespace {

const Record::Member* member_at(const Record& record, int64_t low, int64_t high) {
  const auto found = std::ranges::find_if(record.members, [&](const Record::Member& member) {
    return member.offset <= low && high < member.offset + total_size(member.type);
  });
  return found == record.members.end() ? nullptr : &*found;
}

std::string selector(const Record::Member& member) {
  return member.name.empty() ? "" : '.' + member.name;
}

}  // namespace

int64_t total_size(const DataType& type) {
  int64_t size = element_size(type);
  for (const int64_t extent : type.extents) {
    size *= std::max<int64_t>(extent, 1);
  }
  return size;
}

std::string element_name(const Variable& array, int64_t byte, Type type) {
  if (!array->layout) {
    return cat(array->name, '[', byte / size_of(type), ']');
  }
  std::string name = array->name;
  for (const DataType* part = array->layout.get(); part != nullptr;) {
    int64_t stride = total_size(*part);
    for (const int64_t extent : part->extents) {
      stride = std::max<int64_t>(stride / std::max<int64_t>(extent, 1), 1);
      name += cat('[', byte / stride, ']');
      byte %= stride;
    }
    const Record::Member* member =
        part->record ? member_at(*part->record, byte, byte + size_of(type) - 1) : nullptr;
    name += member != nullptr ? selector(*member) : "";
    byte -= member != nullptr ? member->offset : 0;
    part = member != nullptr ? &member->type : nullptr;
  }
  return name;
}

std::string member_name(const Variable& array, int64_t period, int64_t low, int64_t high) {
  std::string name = array->name;
  const Record* record = array->layout ? array->layout->record.get() : nullptr;
  while (record != nullptr && record->size > 0 && period % record->size == 0) {
    const auto start = static_cast<int64_t>(floor_divide(low, record->size)) * record->size;
    const Record::Member* member = member_at(*record, low - start, high - start);
    if (member == nullptr) {
      break;
    }
    name += selector(*member);
    low -= start + member->offset;
    high -= start + member->offset;
    period = 0;
    record = member->type.record.get();
  }
  return name;
}

SourceIndices::SourceIndices(const Variable& pointer) : size_(size_of(pointer->type)) {
  const Variable& whole = pointer->viewed ? pointer->viewed : pointer;
  const bool has_structs = whole->layout && whole->layout->record;
  name_ = whole->name;
  source_size_ = has_structs ? std::max<int64_t>(whole->layout->record->size, 1) : size_;
}

int64_t SourceIndices::of(int64_t index) const {
  return static_cast<int64_t>(floor_divide(Wide{index} * size_, source_size_));
}

}  // namespace pp::compiler

#include "record.hpp"

#include <algorithm>
#include <cstring>
#include <stdexcept>

#include "common/blame.hpp"

namespace pp::apps {
namespace {

bool overlap(const Record::Member& a, const Record::Member& b) {
  return a.offset < b.offset + b.size() && b.offset < a.offset + a.size();
}

std::string subscripts(const Shape& shape, uint64_t index) {
  std::string text;
  for (size_t axis = shape.size(); axis-- > 0; index /= shape[axis]) {
    text.insert(0, "[" + std::to_string(index % shape[axis]) + "]");
  }
  return text;
}

void visit_numbers(const ElementType& type, const std::string& path, size_t offset,
                   const NumberVisitor& visit) {
  if (!type.record) {
    return visit(path, type, offset);
  }
  for (const Record::Member* member : type.record->distinct_members()) {
    for (uint64_t index = 0; index < count_elements(member->shape); ++index) {
      visit_numbers(member->type, path + "." + member->name + subscripts(member->shape, index),
                    offset + member->offset + index * member->type.size, visit);
    }
  }
}

std::string list_names(const Record& record) {
  constexpr size_t kMostShown = 200;
  std::string names;
  for (const Record::Member& member : record.members) {
    names += (names.empty() ? "" : ", ") + quote(member.name);
  }
  return names.size() > kMostShown ? names.substr(0, kMostShown) + "..." : names;
}

std::string describe(const Record::Member& member) {
  const std::string type = !member.unreadable.empty() ? "dtype " + quote(member.unreadable)
                           : member.type.record       ? "a struct"
                                                      : numpy_name(member.type);
  return type + (member.shape.empty() ? "" : " of shape " + format_shape(member.shape));
}

}  // namespace

const Record::Member* Record::find(std::string_view member_name) const {
  const auto found = std::ranges::find(members, member_name, &Member::name);
  return found == members.end() ? nullptr : &*found;
}

std::vector<const Record::Member*> Record::distinct_members() const {
  std::vector<const Member*> distinct;
  for (const Member& member : members) {
    if (distinct.empty() || member.offset >= distinct.back()->offset + distinct.back()->size()) {
      distinct.push_back(&member);
    }
  }
  return distinct;
}

ElementType record_type(const pp_record* record) {
  const auto info = query<pp_record_info>(pp_record_get_info, record);
  Record made = {info.name};
  for (size_t index = 0; index < info.member_count; ++index) {
    const auto member = query<pp_member>(pp_record_get_member, record, index);
    const Shape shape(member.extents, member.extents + member.rank);
    if (*member.name != '\0' && count_elements(shape) > 0) {
      made.members.push_back({member.name,
                              member.record != nullptr
                                  ? record_type(member.record)
                                  : element_type(member.type, member.is_plain_char != 0),
                              shape, member.offset});
    }
  }
  return {ElementType::kRecord, info.size, false, std::make_shared<const Record>(std::move(made))};
}

void for_each_number(const ElementType& type, const NumberVisitor& visit) {
  visit_numbers(type, "", 0, visit);
}

RecordConverter::RecordConverter(const ElementType& from, const ElementType& to)
    : source_size_(from.size), destination_size_(to.size) {
  match(*from.record, *to.record, 0, 0, "");
}

void RecordConverter::match(const Record& from, const Record& to, size_t source, size_t destination,
                            const std::string& prefix) {
  for (const Record::Member& member : to.members) {
    const std::string path = prefix + member.name;
    const Record::Member* field = from.find(member.name);
    if (field == nullptr) {
      if (std::ranges::any_of(to.members, [&](const Record::Member& other) {
            return overlap(member, other) && from.find(other.name) != nullptr;
          })) {
        continue;  // The file gives another member of the union.
      }
      throw std::runtime_error("the file has no field " + quote(path) + " for " + to.name +
                               "; it has " + (from.members.empty() ? "none" : list_names(from)));
    }
    if (!field->unreadable.empty() || field->shape != member.shape ||
        (field->type.record == nullptr) != (member.type.record == nullptr)) {
      throw std::runtime_error("the file's field " + quote(path) + " is " + describe(*field) +
                               ", but in " + to.name + " it is " + describe(member));
    }
    const uint64_t count = count_elements(member.shape);
    if (!member.type.record) {
      runs_.push_back({path, field->type, member.type, source + field->offset,
                       destination + member.offset, count, field->is_big_endian});
      continue;
    }
    for (uint64_t index = 0; index < count; ++index) {
      match(*field->type.record, *member.type.record,
            source + field->offset + index * field->type.size,
            destination + member.offset + index * member.type.size,
            path + subscripts(member.shape, index) + ".");
    }
  }
}

void RecordConverter::convert(std::byte* source, std::byte* destination, size_t count) const {
  std::memset(destination, 0, count * destination_size_);
  for (const Run& run : runs_) {
    const bool is_copy = needs_no_conversion(run.from, run.to);
    blame("field " + quote(run.path), [&] {
      for (size_t index = 0; index < count; ++index) {
        std::byte* const from = source + index * source_size_ + run.source;
        std::byte* const to = destination + index * destination_size_ + run.destination;
        for (size_t part = 0; run.is_big_endian && part < run.count; ++part) {
          std::reverse(from + part * run.from.size, from + (part + 1) * run.from.size);
        }
        if (is_copy) {
          std::memcpy(to, from, run.count * run.to.size);
        } else {
          apps::convert(from, run.from, to, run.to, run.count);
        }
      }
    });
  }
}

}  // namespace pp::apps

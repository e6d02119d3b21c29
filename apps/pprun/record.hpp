// Arrays of structs: their members by name, and conversion from another layout.
#pragma once

#include <functional>
#include <string>
#include <vector>

#include "array.hpp"

namespace pp::apps {

// A C struct, or a structured dtype.
struct Record {
  struct Member {
    std::string name;
    ElementType type;
    Shape shape;  // of an array
    size_t offset = 0;
    bool is_big_endian = false;
    std::string unreadable;  // the dtype of a file's field that no C member can take

    size_t size() const { return count_elements(shape) * type.size; }
  };

  std::string name;
  std::vector<Member> members;

  const Member* find(std::string_view member_name) const;

  // Without those that overlap an earlier one, as all but the first of a union do.
  std::vector<const Member*> distinct_members() const;
};

ElementType record_type(const pp_record* record);

// Visits the numbers of one element in order of declaration. `path` is like ".pos[1].x", and empty
// if the element is itself a number.
using NumberVisitor =
    std::function<void(const std::string& path, const ElementType& type, size_t offset)>;
void for_each_number(const ElementType& type, const NumberVisitor& visit);

// Converts a file's records to structs: members are matched by name, and their values converted as
// those of plain arrays are. Fields that the struct lacks are ignored, and padding becomes zeros.
class RecordConverter {
 public:
  RecordConverter(const ElementType& from, const ElementType& to);  // throws unless they match

  void convert(std::byte* source, std::byte* destination, size_t count) const;  // spoils `source`

 private:
  struct Run {
    std::string path;
    ElementType from;
    ElementType to;
    size_t source = 0;
    size_t destination = 0;
    size_t count = 0;
    bool is_big_endian = false;
  };

  void match(const Record& from, const Record& to, size_t source, size_t destination,
             const std::string& prefix);

  size_t source_size_;
  size_t destination_size_;
  std::vector<Run> runs_;
};

}  // namespace pp::apps

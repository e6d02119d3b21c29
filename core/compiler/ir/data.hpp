// The types of what the host shares with a function: its parameters and file-scope variables.
#pragma once

#include <memory>
#include <string>
#include <vector>

#include "ir/type.hpp"

namespace pp::compiler {

struct Record;

// A scalar or a struct, or an array of either.
struct DataType {
  Type scalar = Type::Void;  // Void for a struct
  bool is_plain_char = false;
  std::shared_ptr<const Record> record;
  std::vector<int64_t> extents;  // outermost first; 0 where the declaration gives none
};

// A struct, laid out as the host's C ABI says.
struct Record {
  struct Member {
    std::string name;
    DataType type;
    int64_t offset = 0;
  };

  std::string name;  // as C would spell it: "struct body", or a typedef's name
  int64_t size = 0;
  int64_t alignment = 1;
  std::vector<Member> members;
};

inline int64_t element_size(const DataType& type) {
  return type.record ? type.record->size : size_of(type.scalar);
}

}  // namespace pp::compiler

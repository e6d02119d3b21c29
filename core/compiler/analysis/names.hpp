// What the user would call a part of an array or a struct.
#pragma once

#include "ir/stmt.hpp"

namespace pp::compiler {

int64_t total_size(const DataType& type);

// Of the scalar that starts at `byte`: "v[2]", "m[1][0].x".
std::string element_name(const Variable& array, int64_t byte, Type type);

// Of what the bytes [low, high] of each `period` are in every struct: "bodies.position.x".
std::string member_name(const Variable& array, int64_t period, int64_t low, int64_t high);

// Indices through a pointer, as the source counts them. They differ for a view of structs.
class SourceIndices {
 public:
  explicit SourceIndices(const Variable& pointer);

  const std::string& name() const { return name_; }
  int64_t of(int64_t index) const;

 private:
  std::string name_;
  int64_t size_;
  int64_t source_size_;
};

}  // namespace pp::compiler

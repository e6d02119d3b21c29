// What a checkpoint holds beside its arrays' bytes. docs/checkpoints.md describes the format.
#pragma once

#include <cstdint>
#include <map>
#include <string>
#include <vector>

namespace pp::compiler::checkpoint {

struct SavedArray {
  std::string kind;  // "given", if the call began with it; otherwise "heap" or "local"
  std::string name;
  int64_t size = 0;
  int64_t element_size = 1;
  int64_t offset = -1;  // in the file; negative if its bytes are not needed
  uint64_t checksum = 0;
};

struct SavedPointer {
  static constexpr int64_t kNull = -1;
  static constexpr int64_t kDangling = -2;

  int64_t array = kNull;
  int64_t offset = 0;
};

struct Index {
  std::string function;
  uint64_t source = 0;  // digests
  uint64_t arguments = 0;
  int64_t fp = 0;

  std::string loop;
  int64_t done = 0;
  int64_t total = 0;  // negative if the loop is not counted

  std::map<std::string, uint64_t> scalars;
  std::map<std::string, SavedPointer> pointers;
  std::vector<SavedArray> arrays;
};

std::string encode(const Index& index);
Index decode(std::string_view text);  // throws std::exception

}  // namespace pp::compiler::checkpoint

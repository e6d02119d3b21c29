#include "checkpoint/index.hpp"

#include <nlohmann/json.hpp>

namespace pp::compiler::checkpoint {

NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(SavedArray, kind, name, size, element_size, offset, checksum)
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(SavedPointer, array, offset)
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(Index, function, source, arguments, fp, loop, done, total,
                                   scalars, pointers, arrays)

std::string encode(const Index& index) {
  return nlohmann::json(index).dump();
}

Index decode(std::string_view text) {
  return nlohmann::json::parse(text).get<Index>();
}

}  // namespace pp::compiler::checkpoint

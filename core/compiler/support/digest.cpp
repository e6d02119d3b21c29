#include "support/digest.hpp"

#define XXH_INLINE_ALL
#include <xxhash.h>

namespace pp::compiler {

uint64_t digest(std::string_view bytes, uint64_t seed) {
  return bytes.empty() ? seed : XXH3_64bits_withSeed(bytes.data(), bytes.size(), seed);
}

}  // namespace pp::compiler

#include "ppinfo/conformance/data.hpp"

#include <perfport/base.h>

#include <algorithm>
#include <functional>
#include <random>

#include "ppinfo/kernels.hpp"

namespace pp::conformance {

std::string kernel_source(const std::string& dialect) {
  return apps::embedded_kernels("conformance", dialect);
}

uint32_t group_size_for(const std::string& dialect) {
  return dialect == PP_DIALECT_C ? 1 : 64;
}

Words random_words(size_t count) {
  static std::mt19937 generator;
  Words words(count);
  std::generate(words.begin(), words.end(), std::ref(generator));
  return words;
}

Bytes random_bytes(size_t count) {
  const Words words = random_words(count / sizeof(uint32_t) + 1);
  const auto* bytes = reinterpret_cast<const uint8_t*>(words.data());
  return {bytes, bytes + count};
}

Words axpy(Words y, const Words& x, uint32_t a) {
  for (size_t i = 0; i < y.size(); ++i) {
    y[i] += a * x[i];
  }
  return y;
}

Bytes added(Bytes bytes, size_t begin, size_t end, uint8_t amount) {
  for (size_t i = begin; i < end; ++i) {
    bytes[i] += amount;
  }
  return bytes;
}

}  // namespace pp::conformance

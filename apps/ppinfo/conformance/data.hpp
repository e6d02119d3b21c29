// The inputs of the conformance kernels, and their expected results.
#pragma once

#include <perfport/base.h>

#include <cstdint>
#include <string>
#include <vector>

namespace pp::conformance {

using Bytes = std::vector<uint8_t>;
using Words = std::vector<uint32_t>;

// The scalars of every kernel.
struct Scalars {
  int64_t n = 0;
  uint32_t a = 0;
  uint32_t padding = 0;
};

std::string kernel_source(const std::string& dialect);

// The group size that the kernels are written for.
uint32_t group_size_for(const std::string& dialect);

// Each call gives other values, and each run the same ones.
Bytes random_bytes(size_t count);
Words random_words(size_t count);

// What the kernel of that name leaves in y.
Words axpy(Words y, const Words& x, uint32_t a);

// `bytes`, with `amount` added to those of [begin, end).
Bytes added(Bytes bytes, size_t begin, size_t end, uint8_t amount);

}  // namespace pp::conformance

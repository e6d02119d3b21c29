// What the tests through the core and those through a plugin's table share.
#pragma once

#include <gtest/gtest.h>

#include <cstdint>
#include <string>
#include <vector>

namespace pp::conformance {

using Bytes = std::vector<uint8_t>;
using Words = std::vector<uint32_t>;

// The scalars of every kernel in kernels/.
struct Scalars {
  int64_t n = 0;
  uint32_t a = 0;
  uint32_t padding = 0;
};

std::string kernel_source(const std::string& dialect);

// The group size that those kernels are written for.
uint32_t group_size_for(const std::string& dialect);

// Each call gives other values, and each run the same ones.
Bytes random_bytes(size_t count);
Words random_words(size_t count);

// What the kernel of that name leaves in y.
Words axpy(Words y, const Words& x, uint32_t a);

testing::AssertionResult contains(const std::string& text, const std::string& part);

std::string device_test_name(const testing::TestParamInfo<std::string>& info);

// Runs this program's tests for opencl:0 on Oclgrind's simulator, and requires that it finds no
// race, bad access or misuse of the API. Tests named Refuses* and *Unpadded* make calls that fail,
// and those named *Large* would take too long.
void expect_clean_under_oclgrind();

}  // namespace pp::conformance

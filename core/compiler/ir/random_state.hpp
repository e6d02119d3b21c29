// The state of glibc's rand: each number is the sum of those 3 and 31 places before it.
#pragma once

#include <array>
#include <cstdint>

namespace pp::compiler {

constexpr int kRandomWords = 31;
constexpr int kRandomLag = 3;  // also the place of the first word to change after seeding

inline std::array<uint32_t, kRandomWords> seed_random_state(uint32_t seed) {
  constexpr int64_t kModulus = INT32_MAX;
  std::array<uint32_t, kRandomWords> words = {seed == 0 ? 1 : seed};
  for (int i = 1; i < kRandomWords; i++) {
    const int64_t next = int64_t{16807} * static_cast<int32_t>(words[i - 1]) % kModulus;
    words[i] = static_cast<uint32_t>(next < 0 ? next + kModulus : next);
  }
  for (int i = 0; i < 10 * kRandomWords; i++) {
    words[(i + kRandomLag) % kRandomWords] += words[i % kRandomWords];
  }
  return words;
}

}  // namespace pp::compiler

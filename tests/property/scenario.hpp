// A random sequence of steps. Each has a seed of its own, and makes sense in any state, so any of
// them can be left out to shrink a failure.
#pragma once

#include <cstdint>
#include <initializer_list>
#include <vector>

namespace pp::test {

class Random {
 public:
  explicit Random(uint64_t seed) : state_(seed) {}

  uint64_t next() {
    uint64_t bits = state_ += 0x9e3779b97f4a7c15;
    bits = (bits ^ (bits >> 32)) * 0xd6e8feb86659fd93;
    bits = (bits ^ (bits >> 32)) * 0xd6e8feb86659fd93;
    return bits ^ (bits >> 32);
  }
  uint64_t below(uint64_t end) { return next() % end; }
  bool one_in(uint64_t count) { return below(count) == 0; }
  template <typename T>
  T pick(std::initializer_list<T> choices) {
    return choices.begin()[below(choices.size())];
  }

 private:
  uint64_t state_;
};

struct Scenario {
  uint64_t seed = 0;  // chooses the machine, its settings and the buffers
  bool has_faults = false;
  // The bytes of a cell. Sizes and offsets count cells, whose bytes are all alike, so that large
  // transfers cost the model nothing.
  uint64_t cell = 1;
  std::vector<uint64_t> steps;
};

}  // namespace pp::test

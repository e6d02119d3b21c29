// C++ leaves open the order of a call's arguments and of most operands. So that a seed gives one
// program under any compiler, two rolls never share an expression, except in a braced list.
#pragma once

#include <cstdint>
#include <initializer_list>
#include <string>
#include <utility>
#include <vector>

#include "language/harness/draws.hpp"

namespace pp::test::random {

class Dice {
 public:
  explicit Dice(std::uint64_t seed) : draws_(Draws(seed).bits()) {}

  int between(int low, int high) { return static_cast<int>(draws_.between(low, high)); }
  bool percent(int chance) { return between(0, 99) < chance; }

  template <typename T>
  T pick(std::initializer_list<T> choices) {
    return choices.begin()[draws_.bits() % choices.size()];
  }

  template <typename T>
  T pick(const std::vector<T>& choices) {
    return choices[draws_.bits() % choices.size()];
  }

  template <typename T>
  std::vector<T> shuffled(std::vector<T> items) {
    for (std::size_t i = items.size(); i > 1; --i) {
      std::swap(items[i - 1], items[draws_.bits() % i]);
    }
    return items;
  }

  // The second of one pair, with a chance in proportion to its first.
  template <typename T>
  T weighted(std::initializer_list<std::pair<int, T>> choices) {
    int total = 0;
    for (const auto& choice : choices) {
      total += choice.first;
    }
    auto choice = choices.begin();
    for (int roll = between(0, total - 1); roll >= choice->first; ++choice) {
      roll -= choice->first;
    }
    return choice->second;
  }

 private:
  Draws draws_;
};

}  // namespace pp::test::random

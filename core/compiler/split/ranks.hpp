// The processes that share a call. Without a pp_ranks there is only this one.
#pragma once

#include <perfport/ranks.h>

#include <span>
#include <vector>

#include "support/handles.hpp"

namespace pp::compiler::split {

class Ranks {
 public:
  explicit Ranks(const pp_ranks* table) : table_(table) {}

  const pp_ranks* table() const { return table_; }
  int rank() const { return table_ != nullptr ? static_cast<int>(table_->rank) : 0; }
  int count() const { return table_ != nullptr ? static_cast<int>(table_->count) : 1; }

  // Every rank gives as many items, and gets those of all, in order.
  template <typename Item>
  std::vector<Item> gather(const std::vector<Item>& own) const {
    if (table_ == nullptr || own.empty()) {
      return own;
    }
    std::vector<Item> all(own.size() * count());
    check(table_->gather(table_->user, own.data(), std::span(own).size_bytes(), all.data()));
    return all;
  }

  uint64_t sum(uint64_t own) const {
    uint64_t total = 0;
    for (const uint64_t each : gather(std::vector{own})) {
      total += each;
    }
    return total;
  }

  void meet() const { sum(0); }

 private:
  const pp_ranks* table_;
};

}  // namespace pp::compiler::split

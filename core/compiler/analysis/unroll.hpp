#pragma once

#include "ir/walk.hpp"

namespace pp::compiler {

// Finds the short loops whose counters some indices depend on, and writes those out in full.
class Unroller {
 public:
  // Loads from `tables` at constant indices count as constants.
  Unroller(const Block& body, const VariableSet& tables);

  // Adds the counters without which the index would be constant. False if there are no such.
  bool find_counters(const Expr& index, bool may_be_parallel, VariableSet& counters) const;

  // Unrolls those whose counts are constant by now, and gives whether there were any. The block
  // is inside `launch`, an outermost marked loop, if there is one.
  static bool unroll(Block& body, const VariableSet& counters, Stmt* launch = nullptr);

 private:
  struct ShortLoop {
    Expr count;
    int64_t most_trips = 0;
    bool is_parallel = false;
    bool can_unroll = false;
  };

  int64_t measure(const Block& block, bool is_in_marked_loop);
  int64_t most_trips(const Expr& count) const;

  const VariableSet& tables_;
  std::unordered_map<Variable, ShortLoop> loops_;  // by counter
};

}  // namespace pp::compiler

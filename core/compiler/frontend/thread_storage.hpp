// Arrays of which each thread of a team has its own: those declared in a region or in what it
// calls, and those that a clause copies. With one thread they are plain arrays, so a loop that the
// team shares out may reuse them from iteration to iteration, and its directive promises nothing
// about them.
#pragma once

#include <set>

#include "ir/stmt.hpp"

namespace pp::compiler::frontend {

// Teams are numbered. Team 0 is whichever calls the entry point.
class ThreadStorage {
 public:
  static constexpr int kNobody = -1;

  int new_team() { return ++teams_; }

  void add_object(const Variable& object, int team) { objects_.emplace(object, team); }
  void add_pointer(const Variable& pointer, int team) { pointers_.emplace(pointer, team); }
  bool is_object(const Variable& variable, int team) const {
    return team > 0 && objects_.contains({variable, team});
  }

  // Follows a statement that each thread of the team runs.
  void note(const Stmt& stmt, int team);

  // Lists the team's objects that the loop uses as its `first_privates`. If it may write to one
  // through another pointer, leaves the loop with no promise at all.
  void distrust(Stmt& loop, int team) const;

 private:
  std::set<std::pair<Variable, int>> objects_;
  std::set<std::pair<Variable, int>> pointers_;  // that may point into one
  int teams_ = 0;
};

}  // namespace pp::compiler::frontend

// Saves a call's state at the head of a time loop, and puts it back in a later call.
#pragma once

#include "checkpoint/arrays.hpp"
#include "checkpoint/time_loops.hpp"
#include "exec/executable.hpp"
#include "exec/interpreter.hpp"
#include "exec/job.hpp"

namespace pp::compiler::checkpoint {

class Checkpoints {
 public:
  // Once the call's variables have their first values, and its arrays are lent.
  Checkpoints(const Executable& executable, const Job& job, Interpreter& host, Memory& memory,
              split::Traffic& traffic);

  // Restores the state if there is a file, and gives where to go on.
  std::optional<Interpreter::Trip> resume();

  bool watches(const Stmt& loop) const {
    return std::ranges::count(loops_, &loop, &TimeLoop::stmt) > 0;
  }
  int64_t next_after(int64_t done) const {
    return done + std::min(every_ - done % every_, INT64_MAX - done);
  }
  bool is_due(int64_t done) const { return done > 0 && done % every_ == 0; }

  // All launches so far must have been sent.
  void save(const Interpreter::Trip& trip);

 private:
  struct Given {
    int object = 0;
    bool may_change = false;
  };

  void survey();
  uint64_t digest_aliasing(const std::vector<Variable>& variables) const;
  void require_same_call(const Index& index) const;
  Pointer restore_array(const SavedArray& saved, const Reader& file);
  void restore_variables(const TimeLoop& loop, const Index& index,
                         const std::vector<Pointer>& arrays, const Reader& file);

  const Executable& executable_;
  const Function& function_;
  const Job& job_;
  Interpreter& host_;
  Memory& memory_;
  std::string path_;
  int64_t every_;
  split::Ranks ranks_;
  Arrays arrays_;
  std::vector<TimeLoop> loops_;
  std::map<std::string, Given> given_;  // the arrays that the call began with
  uint64_t arguments_ = 0;              // a digest of those, and of its scalars
};

}  // namespace pp::compiler::checkpoint

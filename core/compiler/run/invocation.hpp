// What one call starts from and leaves behind: its arguments, and the module's variables.
#pragma once

#include "exec/executable.hpp"
#include "exec/interpreter.hpp"

namespace pp::compiler {

class Invocation {
 public:
  // Checks the arguments, and waits for its turn if the function uses variables that can change.
  Invocation(Executable& executable, const pp_call_desc& call, int ranks);

  Memory& memory() { return memory_; }

  // Gives the parameters and the module's variables their values.
  void start(Interpreter& host) const;

  // After the body, once the memory is given back. Gives the result.
  Scalar commit(Interpreter& host);

 private:
  struct Start {
    const Variable& variable;
    Scalar value;
    Pointer pointer;
  };

  void add_arguments(const pp_call_desc& call);
  void add_variables();
  void refuse_hidden_alias() const;

  Executable& executable_;
  const Function& function_;
  std::optional<Variables::Turn> turn_;
  Memory memory_;
  std::vector<Start> starts_;
};

}  // namespace pp::compiler

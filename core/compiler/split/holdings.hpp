// What each rank has of a call's arrays when it begins, and must have when it ends.
#pragma once

#include "exec/executable.hpp"
#include "exec/interpreter.hpp"
#include "exec/job.hpp"
#include "split/traffic.hpp"

namespace pp::compiler::split {

class Holdings {
 public:
  // Once the arrays are lent. Throws unless all ranks are making the same call.
  Holdings(Executable& executable, const pp_call_desc& call, const Job& job, Interpreter& host,
           Memory& memory, Traffic& traffic);

  // Gives each rank its part of the arguments that were cut, and all of every other array that
  // outlives the call.
  void restore();

 private:
  Memory& memory_;
  Traffic& traffic_;
  std::map<int, Cuts> cuts_;  // by object
};

}  // namespace pp::compiler::split

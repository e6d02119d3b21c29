#pragma once

#include "exec/executable.hpp"
#include "exec/interpreter.hpp"
#include "exec/job.hpp"
#include "exec/progress.hpp"

namespace pp::compiler {

// Serves a function's Inspect requests, each after all that comes before it has been launched.
class Inspector {
 public:
  virtual ~Inspector() = default;
  virtual void inspect(const Stmt& request, Interpreter& host, const Memory& memory,
                       Progress& progress) = 0;
};

// For a call that names `device`, or null. The context may be null too.
bool is_on_reference(pp_context* context, const char* device);

// One call of the function, on devices or on the reference.
Scalar call_function(Executable& executable, const pp_call_desc& call, const Job& job,
                     Inspector* inspector = nullptr);

}  // namespace pp::compiler

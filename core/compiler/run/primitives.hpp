// Serves a module's calls of primitives.h, and reports them as it would loops.
#pragma once

#include <perfport/algorithms.h>
#include <perfport/ranks.h>

#include <functional>
#include <mutex>

#include "exec/interpreter.hpp"

namespace pp::compiler {

namespace split {
class Traffic;
}
class PrimitiveCall;

class Primitives {
 public:
  using FindFunction = std::function<pp_function*(const std::string& name)>;

  // `context` may be null.
  Primitives(pp_context* context, FindFunction find_function)
      : context_(context), find_function_(std::move(find_function)) {}

  // Where and how a call runs.
  struct Setting {
    const pp_call_desc& call;
    const char* device;  // one name, which may be "auto" or "reference"
    double trip_count = 1;
    bool is_shared = false;           // its loops are, among several devices
    const pp_ranks* ranks = nullptr;  // of which the first does the work
    split::Traffic* traffic = nullptr;
  };

  // Every earlier launch must have been enqueued.
  void serve(const Stmt& stmt, Interpreter& host, Memory& memory, const Setting& setting);

 private:
  pp_algorithms* algorithms();
  void run(const Stmt& stmt, PrimitiveCall& call, const Setting& setting);
  Scalar run_on_first_rank(const Stmt& stmt, PrimitiveCall& call, const Setting& setting);

  pp_context* context_;
  FindFunction find_function_;
  std::mutex mutex_;
  std::unique_ptr<pp_algorithms, Releaser<pp_algorithms_release>> algorithms_;
};

}  // namespace pp::compiler

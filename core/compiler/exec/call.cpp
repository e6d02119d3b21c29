#include "exec/call.hpp"

#include <cstdlib>

#include "exec/runs.hpp"
#include "split/ranks.hpp"

namespace pp::compiler {

bool is_on_reference(const pp_call_desc& call) {
  const char* device = call.device != nullptr ? call.device : std::getenv("PP_DEVICE");
  return device != nullptr && device == kReference;
}

Scalar call_function(Executable& executable, const pp_call_desc& call, const Job& job,
                     Inspector* inspector) {
  if (is_on_reference(call) && (job.ranks != nullptr || job.checkpoint.path != nullptr)) {
    throw Error(PP_ERROR_INVALID_ARGUMENT,
                "the reference runs in one process, and takes no checkpoints");
  }
  Invocation invocation(executable, call, split::Ranks(job.ranks).count());
  if (is_on_reference(call)) {
    return run_on_reference(executable, invocation, call, inspector);
  }
  if (executable.context() == nullptr) {
    throw Error(PP_ERROR_INVALID_ARGUMENT,
                "a module with no context can run only on \"reference\"");
  }
  return run_on_devices(executable, invocation, call, job, inspector);
}

}  // namespace pp::compiler

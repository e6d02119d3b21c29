#include "run/call.hpp"

#include <cstdlib>

#include "run/runs.hpp"
#include "split/ranks.hpp"

namespace pp::compiler {

bool is_on_reference(pp_context* context, const char* device) {
  if (device == nullptr) {
    device = context != nullptr ? pp_context_device_setting(context) : std::getenv("PP_DEVICE");
  }
  return device != nullptr && device == kReference;
}

Scalar call_function(Executable& executable, const pp_call_desc& call, const Job& job,
                     Inspector* inspector) {
  const bool is_reference = is_on_reference(executable.context(), call.device);
  if (is_reference && (job.ranks != nullptr || job.checkpoint.path != nullptr)) {
    throw Error(PP_ERROR_INVALID_ARGUMENT,
                "the reference runs in one process, and takes no checkpoints");
  }
  Invocation invocation(executable, call, split::Ranks(job.ranks).count());
  if (is_reference) {
    return run_on_reference(executable, invocation, call, inspector);
  }
  if (executable.context() == nullptr) {
    throw Error(PP_ERROR_INVALID_ARGUMENT,
                "a module with no context can run only on \"reference\"");
  }
  return run_on_devices(executable, invocation, call, job, inspector);
}

}  // namespace pp::compiler

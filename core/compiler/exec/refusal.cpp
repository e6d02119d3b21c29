#include "exec/refusal.hpp"

#include <perfport/core.h>

#include "exec/explain.hpp"

namespace pp::compiler {

bool is_refusal(pp_status status) {
  return status == PP_ERROR_NO_DEVICE || status == PP_ERROR_UNSUPPORTED ||
         status == PP_ERROR_COMPILE || status == PP_ERROR_OUT_OF_MEMORY ||
         status == PP_ERROR_INVALID_ARGUMENT;
}

void raise_launch_failure(pp_status status, const Nest& nest) {
  const std::string reason = pp_last_error();
  const std::string advice =
      reason.find(PP_CAP_FP64) != std::string::npos ? explain_fp64(nest) : "";
  throw Error(status,
              cat(nest.position.text(), ": error: ", reason, advice.empty() ? "" : "; ", advice));
}

}  // namespace pp::compiler

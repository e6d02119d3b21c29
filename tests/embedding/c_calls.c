#include "c_calls.h"

#include <errno.h>
#include <stdbool.h>
#include <stdio.h>
#include <sys/param.h>

#include "2 odd-names.pp.h"
#include "run_calls.pp.h"

pp_status c_load(pp_context* context, pp_module** module) {
  return run_calls_load(context, module);
}

pp_status c_axpy(pp_module* module, int n, const double* x, double* y, long length) {
  return run_axpy(module, n, 3, PP_IN(x, length), PP_INOUT(y, length));
}

pp_status c_axpy_resident(pp_module* module, const pp_call_desc* options, int n, const double* x,
                          pp_view y) {
  return run_axpy_with(module, options, n, 3, PP_IN(x, n), PP_INOUT_BUFFER(double, y));
}

pp_status c_negated_sum(pp_module* module, const pp_call_desc* options, long n, pp_view values,
                        int64_t* sum) {
  return run_negated_sum_with(module, options, n, PP_IN_BUFFER(long, values), sum);
}

pp_status c_odd_names(pp_context* context, int32_t results[2]) {
  pp_module* module = NULL;
  pp_status status = kernels_2_odd_names_load_(context, &module);
  if (status == PP_OK) {
    status = new__(module, 1, 10, 100, 1000, 10000, 100000, 1000000, &results[0]);
  }
  if (status == PP_OK) {
    status = (MAX)(module, 8, 9, &results[1]);
  }
  pp_module_release(module);
  return status;
}

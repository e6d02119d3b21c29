/* Calls made from C99, in a second translation unit that includes the same generated headers. */
#pragma once

#include <perfport/compiler.h>

#ifdef __cplusplus
extern "C" {
#endif

pp_status c_load(pp_context* context, pp_module** module);
pp_status c_axpy(pp_module* module, int n, const double* x, double* y, long length);
pp_status c_axpy_resident(pp_module* module, const pp_call_desc* options, int n, const double* x,
                          pp_view y);
pp_status c_negated_sum(pp_module* module, const pp_call_desc* options, long n, pp_view values,
                        int64_t* sum);
pp_status c_odd_names(pp_context* context, int32_t results[2]);

#ifdef __cplusplus
}
#endif

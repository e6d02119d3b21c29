/* Compiles, in C and in C++, only with the right types. The test supplies wrong ones. */
#include "run_calls.pp.h"

#ifndef X
#define X PP_IN(constants, 4)
#endif
#ifndef Y
#define Y PP_INOUT(doubles, 4)
#endif

pp_status attempt(pp_module* kernels, const double* constants, double* doubles, float* floats,
                  void* untyped, pp_view view) {
  return run_axpy(kernels, 4, 2, X, Y);
}

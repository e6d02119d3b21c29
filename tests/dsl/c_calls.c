/* Calls made from C99. */
#include "keywords.pp.h"

pp_status c_keywords(pp_module* module, int rows, int columns, float* cells, const double* more) {
  pp_call_desc options = PP_INIT(pp_call_desc);
  options.device = "reference";
  return keywords_run_with(module, &options, 1, rows, columns, PP_INOUT(cells, 6), PP_IN(more, 6),
                           100, 2, 1);
}

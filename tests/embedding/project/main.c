#include <stdio.h>

#include "answer.pp.h"

int main(void) {
  const pp_call_desc options = {.struct_size = sizeof options, .device = "reference"};
  const int values[] = {1, 2, 3};
  pp_module* kernels = NULL;
  int32_t result = 0;
  if (answer_load(NULL, &kernels) != PP_OK ||
      answer_with(kernels, &options, 3, PP_IN(values, 3), &result) != PP_OK) {
    fprintf(stderr, "%s\n", pp_last_error());
    return 1;
  }
  pp_module_release(kernels);
  printf("%d\n", result);
  return 0;
}

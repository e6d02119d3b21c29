/* Usage: consumer HEAT_SOURCE DEVICE
 * Runs the heat example through the library, and compares it with this compiler's build of it. */
#include <perfport/compiler.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "heat.c"

enum { N = 67, STEPS = 9 };
static double actual[2][N * N];
static double expected[2][N * N];

static void check(pp_status status) {
  if (status != PP_OK) {
    fprintf(stderr, "consumer: %s\n", pp_last_error());
    exit(1);
  }
}

int main(int argc, char** argv) {
  if (argc != 3) {
    return 2;
  }
  for (int i = 0; i < N * N; i++) {
    actual[0][i] = expected[0][i] = rand();
    actual[1][i] = expected[1][i] = rand();
  }
  heat(N, STEPS, expected[0], expected[1]);

  const pp_module_desc source = {.struct_size = sizeof source, .path = argv[1]};
  const pp_value arguments[] = {
      {PP_VALUE_SCALAR, PP_TYPE_I32, {.scalar.i = N}},
      {PP_VALUE_SCALAR, PP_TYPE_I32, {.scalar.i = STEPS}},
      {PP_VALUE_HOST, PP_TYPE_F64, {.host = {actual[0], sizeof actual[0]}}},
      {PP_VALUE_HOST, PP_TYPE_F64, {.host = {actual[1], sizeof actual[1]}}}};
  const pp_call_desc call = {
      .struct_size = sizeof call, .arguments = arguments, .argument_count = 4, .device = argv[2]};
  pp_context* context;
  pp_module* module;
  pp_function* function;
  check(pp_context_create(NULL, &context));
  check(pp_module_load(context, &source, &module));
  check(pp_module_find_function(module, "heat", &function));
  check(pp_function_call(function, &call, NULL));
  pp_module_release(module);
  pp_context_release(context);

  if (memcmp(actual, expected, sizeof actual) != 0) {
    fputs("consumer: wrong result\n", stderr);
    return 1;
  }
  return 0;
}

/* Runs a hand-written kernel through the core alone, on the device that suits the job best, or on
 * the one that PP_DEVICE names. */
#include <perfport/core.h>
#include <stdio.h>
#include <stdlib.h>

enum { kCount = 1000003, kGroupSize = 256 };

static const char kSaxpyC[] = {
#include "saxpy.c.inc"
};
static const char kSaxpyOpencl[] = {
#include "saxpy.cl.inc"
};
static const char kSaxpyCuda[] = {
#include "saxpy.cu.inc"
};

/* Each kernel declares the same struct. */
typedef struct {
  int64_t n;
  float a;
} Scalars;

static float x[kCount];
static float y[kCount];

static void check(pp_status status) {
  if (status != PP_OK) {
    fprintf(stderr, "own-kernels: %s\n", pp_last_error());
    exit(EXIT_FAILURE);
  }
}

static pp_kernel* create_saxpy(pp_context* context) {
  const pp_access parameters[] = {PP_ACCESS_READ, PP_ACCESS_READ_WRITE};
  const pp_kernel_desc desc = {
      .struct_size = sizeof desc, .name = "saxpy", .parameters = parameters, .parameter_count = 2};
  pp_kernel* kernel = NULL;
  check(pp_kernel_create(context, &desc, &kernel));
  check(pp_kernel_add_source(kernel, PP_DIALECT_C, kSaxpyC, "saxpy", 1));
  check(pp_kernel_add_source(kernel, PP_DIALECT_OPENCL, kSaxpyOpencl, "saxpy", kGroupSize));
  check(pp_kernel_add_source(kernel, PP_DIALECT_CUDA, kSaxpyCuda, "saxpy", kGroupSize));
  return kernel;
}

/* y += a * x. Returns the device that did it. */
static pp_device* run_saxpy(pp_context* context, pp_kernel* kernel, float a) {
  const pp_host_span spans[] = {{x, sizeof x}, {y, sizeof y}};
  pp_view views[2];
  check(pp_buffer_borrow(context, spans, 2, views));

  const Scalars scalars = {kCount, a};
  const pp_launch_desc launch = {.struct_size = sizeof launch,
                                 .arguments = views,
                                 .argument_count = 2,
                                 .scalars = &scalars,
                                 .scalars_size = sizeof scalars,
                                 .extent = {kCount}};
  pp_device* device = NULL;
  check(pp_launch(kernel, &launch, &device));

  /* Releasing borrowed memory brings the results back. */
  check(pp_buffer_release(views[0].buffer));
  check(pp_buffer_release(views[1].buffer));
  return device;
}

int main(void) {
  /* Small integers, so that every device's result is exact. */
  for (int i = 0; i < kCount; i++) {
    x[i] = (float)(i % 1009);
    y[i] = (float)(i % 13);
  }

  pp_context* context = NULL;
  check(pp_context_create(NULL, &context));
  pp_kernel* kernel = create_saxpy(context);
  pp_device_info device = PP_INIT(pp_device_info);
  check(pp_device_get_info(run_saxpy(context, kernel, 3), &device));

  int wrong = 0;
  for (int i = 0; i < kCount; i++) {
    wrong += y[i] != (float)(i % 13 + 3 * (i % 1009));
  }
  printf("saxpy on %s (%s): %d of %d results wrong\n", device.id, device.name, wrong, kCount);

  pp_kernel_release(kernel);
  pp_context_release(context);
  return wrong == 0 ? EXIT_SUCCESS : EXIT_FAILURE;
}

/* pp-traced PLUGIN_FOLDER LAUNCHES [fork | kill]: launches on the mock plugin, and ends without
 * waiting or releasing anything. */
#include <perfport/observe.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/wait.h>
#include <unistd.h>

static pp_context* context;
static pp_kernel* kernel;
static pp_buffer* buffer;

static void check(pp_status status) {
  if (status != PP_OK) {
    fprintf(stderr, "%s\n", pp_last_error());
    exit(1);
  }
}

static void launch(const char* range, long count) {
  const pp_access access[] = {PP_ACCESS_READ_WRITE, PP_ACCESS_READ};
  const pp_kernel_desc kernel_desc = {sizeof kernel_desc, "sample", access, 2};
  check(pp_kernel_create(context, &kernel_desc, &kernel));
  check(pp_kernel_add_source(kernel, "mock", "source", "mix", 1));
  check(pp_buffer_create(context, 1, &buffer));
  const pp_view views[2] = {{buffer, 0, 1}};
  const uint64_t scalars[2] = {0};
  const pp_launch_desc desc = {sizeof desc, views, 2, scalars, sizeof scalars, {1}};
  check(pp_range_begin(context, range));
  for (long i = 0; i < count; i++) {
    check(pp_launch(kernel, &desc, NULL));
  }
  check(pp_range_end());
}

int main(int argc, char** argv) {
  const pp_context_desc desc = {.struct_size = sizeof desc,
                                .plugin_path = argv[1],
                                .device = "gpu",
                                .flags = PP_CONTEXT_ONLY_PLUGIN_PATH};
  const long count = strtol(argv[2], NULL, 10);
  const char* mode = argc > 3 ? argv[3] : "";
  check(pp_context_create(&desc, &context));
  if (strcmp(mode, "fork") == 0) {
    check(pp_range_begin(context, "before"));
    check(pp_range_end());
    const pid_t child = fork();
    if (child == 0) {
      launch("child", 2 * count);
      return 0;
    }
    waitpid(child, NULL, 0);
    printf("%d", child);
  }
  launch("parent", count);
  if (strcmp(mode, "kill") == 0) {
    raise(SIGKILL);
  }
  return 0;
}

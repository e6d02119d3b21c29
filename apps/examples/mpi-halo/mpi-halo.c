/* Heat in a plate whose rows are shared among MPI ranks, in two ways: with the application's own
 * halo exchange around perfport's kernels, and with perfport doing all of it.
 *
 *   mpirun -np 4 mpi-halo
 */
#include <mpi.h>
#include <perfport/mpi.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

enum { ROWS = 250, COLUMNS = 300, STEPS = 40, ROW_BYTES = COLUMNS * sizeof(float) };

static const char *const SOURCE =
    "void step(long first, long end, long m, const float *u, float *next) {\n"
    "#pragma omp parallel for\n"
    "  for (long i = first; i < end; i++)\n"
    "    for (long j = 1; j < m - 1; j++)\n"
    "      next[i * m + j] = 0.25f * (u[(i - 1) * m + j] + u[(i + 1) * m + j] +\n"
    "                                 u[i * m + j - 1] + u[i * m + j + 1]);\n"
    "}\n"
    "void heat(long steps, long n, long m, float *u, float *next) {\n"
    "  for (long t = 0; t < steps; t += 2) {\n"
    "    step(1, n - 1, m, u, next);\n"
    "    step(1, n - 1, m, next, u);\n"
    "  }\n"
    "}\n";

static void check(pp_status status) {
  if (status != PP_OK) {
    fprintf(stderr, "mpi-halo: %s\n", pp_last_error());
    MPI_Abort(MPI_COMM_WORLD, 1);
  }
}

static pp_value number(long value) {
  return (pp_value){PP_VALUE_SCALAR, PP_TYPE_I64, {.scalar = {.i = value}}};
}

static pp_view rows_of(pp_buffer *buffer, long first, long count) {
  return (pp_view){buffer, first * ROW_BYTES, count * ROW_BYTES};
}

static pp_value array(pp_buffer *buffer) {
  return (pp_value){PP_VALUE_BUFFER, PP_TYPE_F32, {.buffer = {buffer, 0, pp_buffer_size(buffer)}}};
}

static void call_step(pp_function *step, const char *device, long first, long end, pp_buffer *u,
                      pp_buffer *next) {
  const pp_value arguments[] = {number(first), number(end), number(COLUMNS), array(u), array(next)};
  pp_call_desc call = PP_INIT(pp_call_desc);
  call.arguments = arguments;
  call.argument_count = 5;
  call.device = device;
  check(pp_function_call(step, &call, NULL));
}

/* The slab stays on the device, between two ghost rows. Only its edge rows visit the host. */
static void by_hand(pp_context *context, pp_function *step, const char *device, int above,
                    int below, long rows, float *slab) {
  pp_buffer *grids[2];
  for (int i = 0; i < 2; i++) {
    check(pp_buffer_create(context, (rows + 2) * ROW_BYTES, &grids[i]));
    check(pp_buffer_write(rows_of(grids[i], 1, rows), slab));
  }
  const int neighbours[2] = {above, below};
  const long edges[2] = {1, rows}, ghosts[2] = {0, rows + 1};

  for (int t = 0; t < STEPS; t++) {
    pp_buffer *u = grids[t % 2], *next = grids[1 - t % 2];
    float sent[2][COLUMNS], received[2][COLUMNS];
    MPI_Request requests[4];
    for (int side = 0; side < 2; side++) {
      check(pp_buffer_read(rows_of(u, edges[side], 1), sent[side]));
      MPI_Irecv(received[side], COLUMNS, MPI_FLOAT, neighbours[side], 0, MPI_COMM_WORLD,
                &requests[side]);
      MPI_Isend(sent[side], COLUMNS, MPI_FLOAT, neighbours[side], 0, MPI_COMM_WORLD,
                &requests[2 + side]);
    }
    call_step(step, device, 2, rows, u, next); /* the interior, while the rows travel */
    MPI_Waitall(4, requests, MPI_STATUSES_IGNORE);
    for (int side = 0; side < 2; side++) {
      if (neighbours[side] != MPI_PROC_NULL) { /* the plate's own edges keep their heat */
        check(pp_buffer_write(rows_of(u, ghosts[side], 1), received[side]));
        call_step(step, device, edges[side], edges[side] + 1, u, next);
      }
    }
  }

  check(pp_buffer_read(rows_of(grids[STEPS % 2], 1, rows), slab));
  pp_buffer_release(grids[0]);
  pp_buffer_release(grids[1]);
}

/* The function is written for the whole plate, and each rank passes its slab. */
static void by_perfport(pp_mpi *mpi, pp_function *heat, long rows, float *slab) {
  const size_t size = rows * ROW_BYTES;
  float *next = memcpy(malloc(size), slab, size);
  const pp_value arguments[] = {number(STEPS), number(ROWS), number(COLUMNS),
                                {PP_VALUE_HOST, PP_TYPE_F32, {.host = {slab, size}}},
                                {PP_VALUE_HOST, PP_TYPE_F32, {.host = {next, size}}}};
  const pp_mpi_array arrays[5] = {[3] = {PP_MPI_SLAB}, [4] = {PP_MPI_SLAB}};
  pp_call_desc call = PP_INIT(pp_call_desc);
  call.arguments = arguments;
  call.argument_count = 5;
  check(pp_mpi_call(mpi, heat, &call, arrays, NULL));
  free(next);
}

int main(int argc, char **argv) {
  int threading, rank, ranks;
  MPI_Init_thread(&argc, &argv, MPI_THREAD_SERIALIZED, &threading);
  MPI_Comm_rank(MPI_COMM_WORLD, &rank);
  MPI_Comm_size(MPI_COMM_WORLD, &ranks);
  if (ranks > ROWS / 2) check(pp_fail(PP_ERROR_INVALID_ARGUMENT, "each rank needs two rows"));

  pp_context *context;
  pp_mpi *mpi;
  pp_device *device;
  pp_device_info info = PP_INIT(pp_device_info);
  check(pp_context_create(NULL, &context));
  check(pp_mpi_create(context, MPI_Comm_c2f(MPI_COMM_WORLD), &mpi));
  check(pp_mpi_find_device(mpi, NULL, &device));
  check(pp_device_get_info(device, &info));

  pp_module_desc source = PP_INIT(pp_module_desc);
  source.path = "heat.c";
  source.text = SOURCE;
  source.fp = PP_FP_EXACT;
  pp_module *module;
  pp_function *step, *heat;
  check(pp_module_load(context, &source, &module));
  check(pp_module_find_function(module, "step", &step));
  check(pp_module_find_function(module, "heat", &heat));

  const long first = ROWS * rank / ranks, rows = ROWS * (rank + 1) / ranks - first;
  float *ours = malloc(rows * ROW_BYTES), *theirs = malloc(rows * ROW_BYTES);
  for (long i = 0; i < rows * COLUMNS; i++) ours[i] = theirs[i] = (first * COLUMNS + i) % 97;
  by_hand(context, step, info.id, rank > 0 ? rank - 1 : MPI_PROC_NULL,
          rank + 1 < ranks ? rank + 1 : MPI_PROC_NULL, rows, ours);
  by_perfport(mpi, heat, rows, theirs);

  int differs = memcmp(ours, theirs, rows * ROW_BYTES) != 0;
  MPI_Allreduce(MPI_IN_PLACE, &differs, 1, MPI_INT, MPI_LOR, MPI_COMM_WORLD);
  if (rank == 0) printf("%d ranks: the two ways %s\n", ranks, differs ? "differ" : "agree");

  free(ours);
  free(theirs);
  pp_module_release(module);
  pp_mpi_release(mpi);
  pp_context_release(context);
  MPI_Finalize();
  return differs;
}

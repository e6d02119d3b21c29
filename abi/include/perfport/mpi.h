/* One call of a function, shared by the ranks of an MPI communicator. core.h's rules hold. Part of
 * libperfport-mpi, which must have been built with the application's MPI. This header needs none.
 *
 * Every rank of the communicator makes each of these calls, from a thread that may call MPI. If one
 * fails on any rank, it fails on all, with the same status and message.
 */
#ifndef PERFPORT_MPI_H
#define PERFPORT_MPI_H

#include <perfport/compiler.h>

#ifdef __cplusplus
extern "C" {
#endif

typedef struct pp_mpi pp_mpi;

/* `communicator` is MPI_Comm_c2f(comm). It is duplicated, so the application's own messages are not
 * disturbed. With MPI_THREAD_SERIALIZED or more, halos travel while a CPU computes. */
PP_API pp_status pp_mpi_create(pp_context* context, int64_t communicator, pp_mpi** mpi);

/* Before MPI_Finalize. */
PP_API void pp_mpi_release(pp_mpi* mpi);

/* This rank's device, which it can ask for alone. The ranks of a node take turns among those that
 * `name` stands for: a list, or a plugin's devices. NULL, "auto" and "all" mean the best plugin's.
 */
PP_API pp_status pp_mpi_find_device(pp_mpi* mpi, const char* name, pp_device** device);

typedef int32_t pp_mpi_layout;
enum {
  /* Every rank passes the same value, and has all of the result. */
  PP_MPI_WHOLE = 0,
  /* The argument is this rank's slab, with no halo, and its shape is the slab's. The array is the
   * ranks' slabs in order, which may differ in size or be empty. They are copied in and out. */
  PP_MPI_SLAB = 1,
  /* The argument is the whole array, in a buffer from pp_buffer_create_sparse. This rank has `held`
   * bytes of it, after those of the ranks before it. Nothing is copied, and they stay on its device
   * from call to call. */
  PP_MPI_PART = 2
};

typedef struct pp_mpi_array {
  pp_mpi_layout layout;
  uint64_t held;
} pp_mpi_array;

/* pp_function_call, on the device of pp_mpi_find_device. `arrays` has an entry for each argument,
 * or is NULL if all are whole.  Only rank 0 prints, and all get the result. */
PP_API pp_status pp_mpi_call(pp_mpi* mpi, pp_function* function, const pp_call_desc* call,
                             const pp_mpi_array* arrays, pp_scalar* result);

#ifdef __cplusplus
}
#endif

#endif

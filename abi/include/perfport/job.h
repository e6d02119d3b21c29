/* Calls that outlast a process, or that many processes share. core.h's rules hold. Part of
 * libperfport-compiler. With MPI, use mpi.h, which is built on this.
 */
#ifndef PERFPORT_JOB_H
#define PERFPORT_JOB_H

#include <perfport/compiler.h>

#ifdef __cplusplus
extern "C" {
#endif

/* Saves the state of the function's outermost time loop every so many steps. If the file exists,
 * the call goes on from it, or fails if it is damaged or was made by another call. */
typedef struct pp_checkpoint {
  size_t struct_size;
  const char* path;
  uint64_t every;
  uint64_t* resumed_at; /* optional: gets the steps that the file had done, or 0 */
} pp_checkpoint;

/* Bytes for another rank, or from one. Two ranks list those between them in the same order. */
typedef struct pp_parcel {
  uint32_t peer;
  int32_t is_outgoing;
  pp_view view;
} pp_parcel;

/* The processes that make one call together, and how they reach each other. A failure of these
 * functions ends the call. So that nobody waits for ever, they must fail once any rank's call has.
 */
typedef struct pp_ranks {
  size_t struct_size;
  uint32_t rank;
  uint32_t count;
  void* user;

  /* Every rank gives `size` bytes, and gets those of all, in order. */
  pp_status (*gather)(void* user, const void* own, size_t size, void* all);

  /* The three stages of one exchange. Other bytes are computed between them. `device` is where the
   * parcels are and will be used, or NULL if that may be the host. Only `finish` waits for peers.
   */
  pp_status (*pack)(void* user, const pp_parcel* parcels, size_t count, pp_device* device);
  pp_status (*send)(void* user);
  pp_status (*finish)(void* user);
} pp_ranks;

typedef struct pp_job {
  size_t struct_size;
  const pp_checkpoint* checkpoint; /* optional */
  const pp_ranks* ranks;           /* optional; each rank then names one device in its call */

  /* With ranks, optional: for each argument NULL, if every rank has all of it, or else count + 1
   * rising offsets into its view. Rank r has the bytes from offset r to offset r + 1 before the
   * call, and again after it. The others are unspecified. */
  const uint64_t* const* cuts;
} pp_job;

/* pp_function_call, with those. */
PP_API pp_status pp_function_run_job(pp_function* function, const pp_call_desc* call,
                                     const pp_job* job, pp_scalar* result);

#ifdef __cplusplus
}
#endif

#endif

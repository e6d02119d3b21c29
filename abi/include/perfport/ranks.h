/* One call that many processes share, over any transport. core.h's rules hold. Part of
 * libperfport-compiler. With MPI, use mpi.h, which is built on this.
 */
#ifndef PERFPORT_RANKS_H
#define PERFPORT_RANKS_H

#include <perfport/compiler.h>

#ifdef __cplusplus
extern "C" {
#endif

/* Bytes for another rank, or from one. Two ranks list those between them in the same order. */
typedef struct pp_parcel {
  uint32_t peer;
  int32_t is_outgoing;
  pp_view view;
} pp_parcel;

/* The processes that make one call together, and how they reach each other. A failure of these
 * functions ends the call. So that nobody waits for ever, they must fail once any rank's call has.
 */
struct pp_ranks {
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

  /* Optional: for each argument NULL, if every rank has all of it, or else count + 1 rising offsets
   * into its view. Rank r has the bytes from offset r to offset r + 1 before the call, and again
   * after it. The others are unspecified. */
  const uint64_t* const* cuts;
};

#ifdef __cplusplus
}
#endif

#endif

/* Sharing one job among several devices: windows of buffers, and launches that do a piece of the
 * work. core.h's rules hold. Part of libperfport.
 */
#ifndef PERFPORT_SPLIT_H
#define PERFPORT_SPLIT_H

#include <perfport/core.h>

#ifdef __cplusplus
extern "C" {
#endif

/* ---- Windows ---- */

/* Has the device make room for the view, and not for the rest of the buffer. A device holds one
 * window of a buffer, so that grows to take in the view, if it can. So it does for
 * pp_buffer_prefetch and pp_buffer_copy. */
PP_API pp_status pp_buffer_reserve(pp_view view, pp_device* device);

/* ---- Pieces ---- */

typedef struct pp_piece_touch {
  size_t argument;
  pp_touch touch; /* inside the launch's own for that argument */
} pp_piece_touch;

/* pp_launch on `launch->device`, for a piece of some larger work. The launch's touches are the
 * windows that the device must hold, and whose other bytes the code may load but not use. These
 * touches, any number for an argument, are what it reads and writes. So pieces that share a buffer
 * move only their halos, and others can wait for one piece without waiting for the next. */
PP_API pp_status pp_launch_piece(pp_kernel* kernel, const pp_launch_desc* launch,
                                 const pp_piece_touch* touches, size_t touch_count);

/* What the kernel would take on the device for that work, going by its measured launches there, in
 * this process or an earlier one. 0 if there are none yet. It does not wait for any. */
PP_API pp_status pp_kernel_predict(pp_kernel* kernel, pp_device* device, const pp_work* work,
                                   double* seconds);

#ifdef __cplusplus
}
#endif

#endif

/* Sharing one job among several devices: lists of devices, windows of buffers, and launches that do
 * a piece of the work. core.h's rules hold. Part of libperfport.
 */
#ifndef PERFPORT_SPLIT_H
#define PERFPORT_SPLIT_H

#include <perfport/core.h>

#ifdef __cplusplus
extern "C" {
#endif

/* ---- Lists of devices ----
 *
 * Wherever a device is named, the name may also be "all", for one route to each piece of hardware,
 * or a list with commas. Work that needs one device takes the first of a list, and is placed as by
 * "auto" under "all".
 *
 * Each repeat in the context's own setting, as in "cuda:0,cuda:0", makes a *logical device*: the
 * same hardware with memory, queues and a PP_MEMORY_LIMIT of its own, under the plugin's next free
 * index. Those come last among the context's devices, and run only what is sent to them. */

/* Gives how many devices `name` stands for, which is 0 for "auto", and the first `capacity` of
 * them. A NULL name stands for the context's own setting. */
PP_API pp_status pp_context_find_devices(pp_context* context, const char* name, pp_device** devices,
                                         size_t capacity, size_t* count);

/* ---- Windows ---- */

/* pp_buffer_create for an array of which this process uses only parts, and which may therefore be
 * larger than the machine's memory. */
PP_API pp_status pp_buffer_create_sparse(pp_context* context, uint64_t size, pp_buffer** buffer);

/* Has the device make room for the view, and not for the rest of the buffer. A device holds one
 * window of a buffer, so that grows to take in the view, if it can. */
PP_API pp_status pp_buffer_reserve(pp_view view, pp_device* device);

/* The same, and starts to bring the data, without waiting for work that it does not depend on. A
 * copy from a peer goes on after the call; one through the host is over by then. */
PP_API pp_status pp_buffer_prefetch(pp_view view, pp_device* device);

/* Enqueues a copy on `device`, which needs windows for both views. They must have one size, and
 * must not overlap. */
PP_API pp_status pp_buffer_copy(pp_view destination, pp_view source, pp_device* device);

/* Waits for the work that reads or writes the view, and moves no data. */
PP_API pp_status pp_buffer_finish(pp_view view);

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

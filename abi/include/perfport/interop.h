/* Sharing device memory and streams with an application, MPI or a vendor library. Part of
 * libperfport; core.h's rules on errors, ownership and threads hold here too.
 *
 *   plugin   memory                  stream                         driver context
 *   cuda     CUdeviceptr, or void*   CUstream, or cudaStream_t      the card's primary CUcontext
 *   hip      device pointer          hipStream_t                    NULL
 *   opencl   cl_mem                  cl_command_queue               cl_context
 *   tbb      host pointer            NULL                           NULL
 *
 * A buffer that is imported or exported is *shared*, and that device is its *home*. The shared
 * memory is its only lasting copy. A launch on another device, or a mapping, fetches the data anew,
 * and has its results on their way back when pp_launch or pp_buffer_unmap returns. So the
 * application may read and write the memory between any two calls, except where it is mapped, if it
 * orders that work with the home's: by the two stream functions, or on the home's own stream.
 */
#ifndef PERFPORT_INTEROP_H
#define PERFPORT_INTEROP_H

#include <perfport/core.h>

#ifdef __cplusplus
extern "C" {
#endif

/* ---- Streams ----
 *
 * With CUDA, NULL is the legacy default stream, and cudaStreamLegacy and cudaStreamPerThread mean
 * what they do there. A stream of another card or context is refused, as is one that is capturing
 * a graph. Neither function blocks the host, except for an OpenCL queue of another context. */

/* The device's later work waits for all that is in `stream` now. */
PP_API pp_status pp_device_wait_stream(pp_device* device, void* stream);

/* Later work in `stream` waits for all that the device has been given, and so sees the results in
 * every buffer whose home it is. */
PP_API pp_status pp_device_signal_stream(pp_device* device, void* stream);

/* From this call on, one in-order stream takes all the device's kernels, so they no longer overlap.
 * What the caller enqueues there is ordered with all the device's work.
 * Both handles live as long as the pp_context, and must not be destroyed. */
PP_API pp_status pp_device_get_stream(pp_device* device, void** stream);

/* The driver context in which memory to import must have been allocated. */
PP_API pp_status pp_device_get_driver_context(pp_device* device, void** driver_context);

/* ---- Memory ---- */

typedef struct pp_native_span {
  void* memory;
  uint64_t offset; /* in bytes, of any alignment */
  uint64_t size;
} pp_native_span;

/* Makes buffers of the application's memory on `device`, with no copy, and fills one view per span,
 * each holding a reference. The memory is never evicted or freed, and is outside the budget.
 *
 * Spans that overlap become views of one buffer. A span that overlaps an earlier import becomes a
 * view of that buffer if it lies inside it, and is an error otherwise. Where the driver can tell,
 * host memory, another card's, and a span that passes the end of its allocation are refused.
 *
 * The memory must outlive the buffer. The last pp_buffer_release waits for the device, after which
 * the results are in the memory and it may be freed. */
PP_API pp_status pp_buffer_import(pp_device* device, const pp_native_span* spans, size_t count,
                                  pp_view* views);

/* pp_buffer_release for an imported buffer, which signals `stream` in place of waiting. Work in
 * that stream may then use or free the memory. Always drops the reference. */
PP_API pp_status pp_buffer_release_to_stream(pp_buffer* buffer, void* stream);

/* Brings the view's whole buffer to `device`, shares it, and tells where the view is. It stays
 * there, and holds a reference, until each export has been ended by pp_buffer_unexport. Before that
 * call, order the application's work on the memory before the device's. Borrowed memory and
 * mailboxes are refused. */
PP_API pp_status pp_buffer_export(pp_view view, pp_device* device, pp_native_span* span);
PP_API pp_status pp_buffer_unexport(pp_buffer* buffer);

/* Where a buffer is, and so where to export it: its home if it is shared, or else a device whose
 * own memory holds most of its current data. NULL if there is none. */
PP_API pp_status pp_buffer_get_device(pp_buffer* buffer, pp_device** device);

/* Whose memory a buffer is. A library that keeps a reference to one that is lent would keep the
 * loan from ending. */
typedef struct pp_loan {
  size_t struct_size;
  void* host; /* byte 0 of borrowed memory; otherwise NULL */
  int32_t is_imported;
} pp_loan;
PP_API pp_status pp_buffer_get_loan(pp_buffer* buffer, pp_loan* loan);

#ifdef __cplusplus
}
#endif

#endif

/* The plugin's side of interop.h: the table that pp_plugin.extension gives for
 * PP_EXTENSION_INTEROP. plugin.h's rules hold, and every function is required.
 *
 * A plugin that works on host memory in place needs no table: without one, the core imports host
 * pointers with `memory_wrap`, and the only stream is NULL.
 */
#ifndef PERFPORT_PLUGIN_INTEROP_H
#define PERFPORT_PLUGIN_INTEROP_H

#include <perfport/plugin.h>

#ifdef __cplusplus
extern "C" {
#endif

#define PP_EXTENSION_INTEROP "interop"

/* The one name of a byte of the application's memory, by which the core finds overlaps. */
typedef struct pp_foreign_place {
  void* allocation;   /* the driver's handle; NULL for a driver whose memory is addresses */
  uint64_t offset;    /* from the start of `allocation`, or else the address */
  uint64_t alignment; /* a power of two that divides the address of `allocation`, if there is one */
} pp_foreign_place;

typedef struct pp_plugin_interop {
  size_t struct_size;

  /* Checks that the device can use `size` bytes, never 0, at `offset` from a pointer or handle. */
  pp_status (*memory_locate)(pp_backend_device* device, void* native, uint64_t offset,
                             uint64_t size, pp_foreign_place* place);
  /* Binds bytes that were located. `memory_free` leaves them alone, and may be called for this
   * memory while work that uses it is still queued. */
  pp_status (*memory_import)(pp_backend_device* device, const pp_foreign_place* place,
                             uint64_t size, pp_binding* binding);

  /* These three count as enqueuing. A stream that the device cannot use is
   * PP_ERROR_INVALID_ARGUMENT. */
  pp_status (*queue_wait_stream)(pp_backend_queue* queue, void* stream);
  pp_status (*queue_signal_stream)(pp_backend_queue* queue, void* stream);
  /* The driver's handle, which from then on takes all of the queue's work. */
  pp_status (*queue_stream)(pp_backend_queue* queue, void** stream);

  void* (*device_context)(pp_backend_device* device);
} pp_plugin_interop;

#ifdef __cplusplus
}
#endif

#endif

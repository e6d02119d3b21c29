/* What a backend plugin implements: memory, queues, compiling, loading and launching.
 *
 * A plugin is a shared library that exports one symbol, pp_plugin_entry. It never links the core,
 * and is never unloaded. It must not abort, print, or let an exception out.
 *
 * Errors. A function that fails returns services->fail(status, message), on the calling thread.
 * PP_ERROR_DEVICE from a queue or an event means that the device is lost.
 *
 * Ownership. The core destroys each object once, after the work that uses it has finished and
 * before it closes the device. Nothing that an argument points to outlives the call, except host
 * memory in a copy, which stays valid until the queue has passed that copy.
 *
 * Threads. Any function may be called from any thread. The core never enqueues on one queue, or
 * dispatches one function, from two threads at once; but one thread may wait for a queue or an
 * event while another enqueues. A device may be open several times, once for each context.
 */
#ifndef PERFPORT_PLUGIN_H
#define PERFPORT_PLUGIN_H

#include <perfport/base.h>

#ifdef __cplusplus
extern "C" {
#endif

/* Each plugin defines these as it likes. */
typedef struct pp_backend_device pp_backend_device;
typedef struct pp_backend_memory pp_backend_memory;
typedef struct pp_backend_queue pp_backend_queue;
typedef struct pp_backend_event pp_backend_event;
typedef struct pp_backend_module pp_backend_module;
typedef struct pp_backend_function pp_backend_function;

enum { PP_LOG_DEBUG = 1, PP_LOG_INFO = 2, PP_LOG_WARNING = 3 };

/* What the core offers a plugin. It lives as long as the process. */
typedef struct pp_services {
  size_t struct_size;
  uint32_t abi_major;
  uint32_t abi_minor;
  pp_status (*fail)(pp_status status, const char* message); /* returns `status` */
  void (*log)(int32_t level, const char* message);
  /* After `fail` in `enumerate`: what the user can do about it, which ppinfo shows. */
  void (*advise)(const char* remedy);
} pp_services;

/* Plain values only: the core caches them, and ranks devices without opening the plugin. */
typedef struct pp_device_description {
  size_t struct_size;
  const char* name;
  const char* dialect;
  const char* target; /* what to pass to `compile`; it determines the code that comes out */
  const char* driver;
  pp_device_kind kind;
  uint64_t memory_bytes;
  /* Routes to one piece of hardware are merged by UUID, or failing that by PCI address. */
  const char* uuid;        /* 32 lower-case hex digits, or NULL */
  const char* pci_address; /* "0000:3b:00.0", or NULL */
  const pp_capability* capabilities;
  size_t capability_count;
  /* Targets besides its own whose binaries it can load, best first. */
  const char* const* binary_targets;
  size_t binary_target_count;
} pp_device_description;

/* Receivers, which copy what they are given. */
typedef void (*pp_device_sink)(void* user, const pp_device_description* device);
typedef void (*pp_bytes_sink)(void* user, const void* data, size_t size);

typedef struct pp_compile_request {
  size_t struct_size;
  const char* target;
  const char* source; /* also zero-terminated */
  size_t source_size;
  uint32_t flags; /* PP_COMPILE_* */
  const char* const* options;
  size_t option_count;
} pp_compile_request;

/* One end of a copy: device memory, or host memory if `memory` is NULL. */
typedef struct pp_copy_end {
  pp_backend_memory* memory;
  void* host;
  uint64_t offset;
  uint64_t pitch; /* bytes from one row to the next; ignored for a single row */
} pp_copy_end;

typedef struct pp_copy {
  size_t struct_size;
  pp_copy_end destination;
  pp_copy_end source;
  uint64_t row_bytes;
  uint64_t rows;
} pp_copy;

typedef struct pp_binding {
  pp_backend_memory* memory; /* NULL for an empty view */
  int64_t origin; /* the view's offset from `memory`; negative if the window starts inside it */
} pp_binding;

/* base.h has the calling conventions. No count or size is 0. */
typedef struct pp_dispatch {
  size_t struct_size;
  pp_backend_function* function;
  uint64_t groups[3];
  uint32_t group_size[3];
  const pp_binding* bindings;
  size_t binding_count;
  const void* scalars; /* aligned to 8 bytes */
  size_t scalars_size;
} pp_dispatch;

typedef struct pp_plugin {
  size_t struct_size;
  uint32_t abi_major;
  uint32_t abi_minor;
  /* The first half of a device's id: lower-case letters, digits and '_', but not "auto", "all",
   * "host" or "reference". */
  const char* name;
  /* Environment variables that change what `enumerate` or `compiler_identity` give, ending in
   * NULL. The cached description is dropped when one changes. Optional. */
  const char* const* environment;

  /* Describes each device, in an order that is the same in every process. With none, it fails and
   * says what was tried. */
  pp_status (*enumerate)(pp_device_sink sink, void* user);
  pp_status (*device_open)(uint32_t index, pp_backend_device** device);
  void (*device_close)(pp_backend_device* device);

  /* At least one byte, aligned to 256. */
  pp_status (*memory_allocate)(pp_backend_device* device, uint64_t size,
                               pp_backend_memory** memory);
  /* Only with PP_CAP_HOST_MEMORY: memory that is `host` itself. Whenever the queues that use it
   * are idle, the host sees their writes, and later work sees the host's. */
  pp_status (*memory_wrap)(pp_backend_device* device, void* host, uint64_t size,
                           pp_backend_memory** memory);
  /* Host memory that the device reaches over its link, and whose contents the host sees at `host`
   * whenever the queues that use it are idle. Optional, and may fail with PP_ERROR_UNSUPPORTED. */
  pp_status (*memory_allocate_visible)(pp_backend_device* device, uint64_t size,
                                       pp_backend_memory** memory, void** host);
  void (*memory_free)(pp_backend_device* device, pp_backend_memory* memory);
  /* Host memory that copies faster than ordinary memory. Optional. */
  pp_status (*pinned_allocate)(pp_backend_device* device, uint64_t size, void** host);
  void (*pinned_free)(pp_backend_device* device, void* host);

  /* A queue runs its work in order. Enqueued work starts without any further call, and may have
   * finished when the call returns. */
  pp_status (*queue_create)(pp_backend_device* device, pp_backend_queue** queue);
  void (*queue_destroy)(pp_backend_queue* queue);
  pp_status (*queue_finish)(pp_backend_queue* queue);
  pp_status (*queue_wait)(pp_backend_queue* queue, pp_backend_event* event); /* of that device */
  pp_status (*copy)(pp_backend_queue* queue, const pp_copy* copy);
  pp_status (*fill)(pp_backend_queue* queue, pp_backend_memory* memory, uint64_t offset,
                    uint64_t size, uint8_t byte);
  pp_status (*dispatch)(pp_backend_queue* queue, const pp_dispatch* dispatch);

  /* An event marks a point in a queue, and can be recorded again. */
  pp_status (*event_create)(pp_backend_device* device, int32_t timed, pp_backend_event** event);
  void (*event_destroy)(pp_backend_event* event);
  pp_status (*event_record)(pp_backend_queue* queue, pp_backend_event* event);
  pp_status (*event_wait)(pp_backend_event* event);
  /* Between two timed events of one queue that have both been reached. */
  pp_status (*event_seconds)(pp_backend_event* start, pp_backend_event* end, double* seconds);

  /* Text that changes whenever `compile` might give other code for the same request. The core asks
   * when it probes, and caches the answer with the devices. PP_ERROR_NOT_FOUND, with a message
   * that says what to install, means that there is no compiler: the device runs only binaries. */
  pp_status (*compiler_identity)(const char* target, pp_bytes_sink sink, void* user);
  /* Needs no open device. Fails with PP_ERROR_COMPILE and the compiler's log. */
  pp_status (*compile)(const pp_compile_request* request, pp_bytes_sink sink, void* user);
  pp_status (*module_load)(pp_backend_device* device, const void* binary, size_t size,
                           pp_backend_module** module);
  void (*module_unload)(pp_backend_module* module);
  /* The function belongs to the module. */
  pp_status (*module_function)(pp_backend_module* module, const char* entry,
                               pp_backend_function** function);

  /* For native steps, and optional: calls `body` with the driver current and its own handle for the
   * queue; gives the driver's own pointer or handle for memory. */
  pp_status (*queue_native)(pp_backend_queue* queue, pp_status (*body)(void* user, void* stream),
                            void* user);
  void* (*memory_native)(pp_backend_memory* memory);

  /* A table of functions for an optional feature, or NULL. Optional itself. */
  const void* (*extension)(const char* name);

  /* For compiling ahead of time, and optional: gives `sink` a typical device of a target that
   * `compile` accepts, with the limits that all such devices share. Needs no driver. Any other
   * target fails, with examples of valid ones. */
  pp_status (*describe_target)(const char* target, pp_device_sink sink, void* user);
  /* Those variables of `environment` by which users hide devices from the driver, ending in NULL.
   * What they hide is hidden from other plugins too. Optional. */
  const char* const* visibility;
  /* A caveat that ppinfo shows beside the plugin, usable or not. Optional. */
  const char* note;

  /* Says, without waiting, whether a recorded event has been reached. Optional: without it, the
   * core reads times only after it has waited for the queue. */
  pp_status (*event_query)(pp_backend_event* event, int32_t* reached);
  /* For groups of `group_size` lanes. Optional. */
  pp_status (*function_describe)(pp_backend_function* function, uint32_t group_size,
                                 pp_resources* resources);
} pp_plugin;

/* Keeps `services` and returns a table that lives as long as the process. It starts no driver and
 * has no other effect. The first four fields of the table are the same in every version, so a
 * plugin returns it whatever the core's version, and the core refuses another major one. */
PP_API const pp_plugin* pp_plugin_entry(const pp_services* services);

#ifdef __cplusplus
}
#endif

#endif

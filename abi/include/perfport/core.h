/* libperfport: devices, buffers and kernels. It knows no language and no vendor.
 *
 * Errors. A function that can fail returns a pp_status, leaves its outputs alone on failure, and
 * puts a message in pp_last_error(). The library never aborts, prints unasked, installs a signal
 * handler, or changes the locale or the floating-point mode.
 *
 * Ownership. Handles that have a `retain` are reference-counted. `create` gives one reference;
 * `release` drops one and accepts NULL. Children keep their parents alive, and work in flight keeps
 * what it uses, so any order of release is safe. Descriptions are copied: nothing that they point
 * to need outlive the call, except a callback's `user`. Returned strings live as long as the handle
 * they came from.
 *
 * Threads. Every function may be called from any thread, on the same handles too.
 */
#ifndef PERFPORT_CORE_H
#define PERFPORT_CORE_H

#include <perfport/base.h>

#ifdef __cplusplus
extern "C" {
#endif

typedef struct pp_context pp_context;
typedef struct pp_device pp_device; /* owned by its context; not counted */
typedef struct pp_buffer pp_buffer;
typedef struct pp_program pp_program;
typedef struct pp_kernel pp_kernel;

/* The library's release, such as "0.1.0". */
PP_API const char* pp_version(void);

/* The message of this thread's latest failure. Valid until the thread's next call. */
PP_API const char* pp_last_error(void);

/* Sets this thread's message and returns `status`. For callbacks and libraries built on this. */
PP_API pp_status pp_fail(pp_status status, const char* message);

/* ---- Contexts ---- */

/* How placement and tuning use the history of measured times, which persists in the cache. */
typedef int32_t pp_tuning;
enum {
  PP_TUNING_ON = 1,     /* learn while running, and spend a bounded share of the time on trials */
  PP_TUNING_AHEAD = 2,  /* try every device and variant at once, whatever it costs */
  PP_TUNING_FROZEN = 3, /* follow the history, and neither try nor record anything */
  PP_TUNING_OFF = 4     /* as if frozen, with an empty history */
};

/* A field left at zero comes from the environment variable named beside it. */
typedef struct pp_context_desc {
  size_t struct_size;
  const char* plugin_path; /* PP_PLUGIN_PATH: colon-separated folders, searched first */
  const char* cache_dir;   /* PP_CACHE_DIR */
  const char* device;      /* PP_DEVICE: pins launches that name no device */
  uint64_t memory_limit;   /* PP_MEMORY_LIMIT: bytes that each device with its own memory may use */
  uint32_t flags;
  /* PP_DEVICE_MASK: what to hide, comma-separated. A plugin ("hip") is then never opened. A device
   * ("cuda:1") is hidden with every other route to its hardware. */
  const char* device_mask;
  pp_tuning tuning;  /* PP_TUNING: on (the default), ahead, frozen or off */
  const char* trace; /* PP_TRACE: a file for Chrome trace JSON; "" for none */
} pp_context_desc;
enum {
  PP_CONTEXT_ONLY_PLUGIN_PATH = 1, /* do not look beside the library */
  PP_CONTEXT_FIRST_VARIANTS = 2    /* try devices, but run only each one's first variant */
};

/* `desc` may be NULL. Plugins are found when devices are first asked for, and a driver starts when
 * one of its devices is first used. Having no plugin is not an error until something must run. */
PP_API pp_status pp_context_create(const pp_context_desc* desc, pp_context** context);
PP_API void pp_context_retain(pp_context* context);
PP_API void pp_context_release(pp_context* context);

/* What the description or PP_DEVICE gave as the device; "" if neither did. */
PP_API const char* pp_context_device_setting(const pp_context* context);

/* Waits for everything launched so far, and reports a fault that happened on the way. */
PP_API pp_status pp_context_finish(pp_context* context);

/* For later launches. */
PP_API pp_status pp_context_set_tuning(pp_context* context, pp_tuning tuning);
PP_API pp_status pp_context_get_tuning(pp_context* context, pp_tuning* tuning);

typedef struct pp_statistics {
  size_t struct_size;
  uint64_t launches;
  uint64_t compiles;    /* runs of a device's compiler; a cache hit is not one */
  uint64_t bytes_moved; /* copied between memory spaces */
  double compile_seconds;
  double startup_seconds; /* spent probing plugins and starting drivers */
  /* Launches that tried a device or a variant. Under PP_TUNING_AHEAD, also about how many more the
   * kernels launched so far still need. */
  uint64_t trials;
  uint64_t trials_left;
  uint64_t peak_device_bytes; /* the most that any device with its own memory has held */
  uint64_t evictions;
} pp_statistics;
PP_API pp_status pp_context_get_statistics(pp_context* context, pp_statistics* statistics);

/* ---- Plugins and devices ---- */

typedef struct pp_plugin_info {
  size_t struct_size;
  const char* name;
  const char* path;
  int32_t usable;
  const char* reason; /* why it is not usable; "" if it is */
  const char* remedy; /* what to do about that; "" if it is usable */
  const char* note;   /* the plugin's own caveat, or "" */
} pp_plugin_info;

/* Every file that was tried as a plugin. If nothing has asked for devices yet, this probes them all
 * afresh, which takes as long as the slowest driver does to start. */
PP_API pp_status pp_context_count_plugins(pp_context* context, size_t* count);
PP_API pp_status pp_context_get_plugin(pp_context* context, size_t index, pp_plugin_info* info);

/* A pp_device is one route to a piece of hardware. Routes to the same hardware share `hardware`
 * and one memory budget. */
typedef struct pp_device_info {
  size_t struct_size;
  const char* id; /* "cuda:0" */
  const char* name;
  const char* plugin;
  const char* dialect;
  const char* target; /* what its code is compiled for, such as "sm_90" */
  const char* driver;
  pp_device_kind kind;
  uint32_t hardware; /* the hardware's rank, from 0 */
  uint64_t memory_bytes;
  const pp_capability* capabilities;
  size_t capability_count;
  const char* const* binary_targets; /* whose binaries it can load, best first */
  size_t binary_target_count;
  const char* no_compiler; /* why it runs only binaries, and what to install; "" if it compiles */
} pp_device_info;

/* Devices are ranked: best hardware first, its routes adjacent and best first. */
PP_API pp_status pp_context_count_devices(pp_context* context, size_t* count);
PP_API pp_status pp_context_get_device(pp_context* context, size_t index, pp_device** device);

/* `name` is a plugin ("cuda": its best device), a plugin and an index ("opencl:1"), or "auto",
 * which gives NULL. A NULL name stands for the context's own setting. An unknown or unusable
 * device fails with the reason and the devices that do exist. */
PP_API pp_status pp_context_find_device(pp_context* context, const char* name, pp_device** device);

/* Wherever a device is named, the name may also be "all", for one route to each piece of hardware,
 * or a list with commas. Work that needs one device takes the first of a list, and is placed as by
 * "auto" under "all".
 *
 * Each repeat in the context's own setting, as in "cuda:0,cuda:0", makes a *logical device*: the
 * same hardware with memory, queues and a PP_MEMORY_LIMIT of its own, under the plugin's next free
 * index. Those come last among the context's devices, and run only what is sent to them.
 *
 * This gives how many devices `name` stands for, which is 0 for "auto", and the first `capacity`
 * of them. A NULL name stands for the context's own setting. */
PP_API pp_status pp_context_find_devices(pp_context* context, const char* name, pp_device** devices,
                                         size_t capacity, size_t* count);

PP_API pp_status pp_device_get_info(const pp_device* device, pp_device_info* info);
PP_API int64_t pp_device_capability(const pp_device* device, const char* name);

/* What placement takes a device to reach: measured where it has been, and otherwise its plugin's
 * estimate. The first three are the ceilings of its roofline. */
typedef struct pp_device_rates {
  size_t struct_size;
  double bytes_per_second;
  double fp32_per_second;
  double fp64_per_second;
  double upload_bytes_per_second; /* of large transfers; 0 if it works on host memory */
  double download_bytes_per_second;
  double launch_seconds;
  double round_trip_seconds; /* a launch, and the wait for it */
} pp_device_rates;
PP_API pp_status pp_device_get_rates(pp_device* device, pp_device_rates* rates);

/* Starts the device's driver now rather than at its first use. */
PP_API pp_status pp_device_start(pp_device* device);

/* ---- Buffers ----
 *
 * The core knows, by byte range, where valid copies are, and moves data only when a launch or the
 * host needs it. Operations on overlapping ranges take effect in the order of the calls. */

typedef struct pp_view {
  pp_buffer* buffer;
  uint64_t offset;
  uint64_t size;
} pp_view;

typedef int32_t pp_access;
enum {
  PP_ACCESS_READ = 1,
  PP_ACCESS_DISCARD = 2,   /* every byte is overwritten, and none is read before that */
  PP_ACCESS_READ_WRITE = 3 /* also for a write that may leave bytes as they were */
};

/* Memory that the core owns, and that stays where it was last used. It starts as zeros. */
PP_API pp_status pp_buffer_create(pp_context* context, uint64_t size, pp_buffer** buffer);

/* The same, for a few bytes that kernels store and the host then reads, such as a reduction's
 * result. Where it can, a device stores them straight into host memory, which saves a copy but
 * makes each of its accesses slow. */
PP_API pp_status pp_buffer_create_mailbox(pp_context* context, uint64_t size, pp_buffer** buffer);

/* pp_buffer_create for an array of which this process uses only parts, and which may therefore be
 * larger than the machine's memory. */
PP_API pp_status pp_buffer_create_sparse(pp_context* context, uint64_t size, pp_buffer** buffer);

typedef struct pp_host_span {
  void* data;
  uint64_t size;
} pp_host_span;

/* Lends host memory to the core, and fills one view per span, each holding a reference to its
 * buffer. Spans that overlap become views of one buffer. Until the last reference is dropped the
 * host may touch the memory only through pp_buffer_map; after that the results are in it. Memory
 * that no launch writes is never written. A span that overlaps memory lent earlier becomes a view
 * of that buffer if it lies inside it, and is an error otherwise. */
PP_API pp_status pp_buffer_borrow(pp_context* context, const pp_host_span* spans, size_t count,
                                  pp_view* views);

PP_API void pp_buffer_retain(pp_buffer* buffer);

/* Always drops the reference. Fails if borrowed memory could not be given its results. */
PP_API pp_status pp_buffer_release(pp_buffer* buffer);

PP_API uint64_t pp_buffer_size(const pp_buffer* buffer);

/* A power of two, at most 256, that divides the address of byte 0 on every device. */
PP_API uint32_t pp_buffer_alignment(const pp_buffer* buffer);

/* Waits for the range, and gives the host its current data until the same view is unmapped. A
 * launch that conflicts with a mapped range fails. */
PP_API pp_status pp_buffer_map(pp_view view, pp_access access, void** data);
PP_API pp_status pp_buffer_unmap(pp_view view);

/* Copy view.size bytes, and return when `data` may be used again. A write goes to each memory
 * that held the range, so data that was resident on a device stays resident. */
PP_API pp_status pp_buffer_read(pp_view view, void* data);
PP_API pp_status pp_buffer_write(pp_view view, const void* data);
/* The same write, but placement does not expect it again: for putting inputs back between timed
 * calls. */
PP_API pp_status pp_buffer_restore(pp_view view, const void* data);

/* Starts to bring the view to the device, without waiting for work that it does not depend on. A
 * copy from a peer goes on after the call; one through the host is over by then. */
PP_API pp_status pp_buffer_prefetch(pp_view view, pp_device* device);

/* Enqueues a copy on `device`, which needs room for both views. They must have one size, and must
 * not overlap. */
PP_API pp_status pp_buffer_copy(pp_view destination, pp_view source, pp_device* device);

/* Waits for the work that reads or writes the view, and moves no data. */
PP_API pp_status pp_buffer_finish(pp_view view);

/* ---- Programs ---- */

typedef struct pp_program_desc {
  size_t struct_size;
  const char* dialect;
  const void* code; /* source text, or a binary for `binary_target` */
  size_t code_size; /* 0: `code` is a C string */
  const char* binary_target;
  uint32_t flags;             /* PP_COMPILE_* */
  const char* const* options; /* for the device's compiler, one argument each */
  size_t option_count;
  const char* generator; /* name and version of what wrote the code; part of the cache key */
} pp_program_desc;

/* Device code. It is compiled, or found in the disk cache, when a device first needs it. A failure
 * to compile is remembered, and reported at every launch. */
PP_API pp_status pp_program_create(pp_context* context, const pp_program_desc* desc,
                                   pp_program** program);
PP_API void pp_program_retain(pp_program* program);
PP_API void pp_program_release(pp_program* program);

/* Compiling ahead of time needs a plugin and its compiler, but no device and no driver. `target` is
 * the plugin's file name without ".so", a colon, and one of its targets: "cuda:sm_90". The part
 * after the colon is the result's `binary_target`.
 *
 * The first function describes a typical device of the target, with strings that live as long as
 * the context. The second gives `sink` the binary, in one piece. */
PP_API pp_status pp_context_get_target(pp_context* context, const char* target,
                                       pp_device_info* info);
PP_API pp_status pp_program_compile(pp_program* program, const char* target,
                                    void (*sink)(void* user, const char* bytes, size_t size),
                                    void* user);

/* ---- Plans ----
 *
 * A plan is one way to run a kernel: scratch memory and ordered steps. Steps name memory by slot:
 * first the launch's arguments, then the plan's scratch areas. Scratch is aligned to 256 bytes,
 * and undefined when the plan starts. */

typedef int32_t pp_step_kind;
enum {
  PP_STEP_DISPATCH = 1,
  PP_STEP_COPY = 2,   /* `size` bytes from slots[1] to slots[0] */
  PP_STEP_FILL = 3,   /* `size` bytes of slots[0] with `fill_byte` */
  PP_STEP_REPEAT = 4, /* the next `step_count` steps, `repeats` times */
  PP_STEP_NATIVE = 5  /* calls `native` */
};

/* A binding as its driver knows it: a device pointer or handle, and the view's offset from it. */
typedef struct pp_native_binding {
  void* memory;
  int64_t origin;
} pp_native_binding;

/* Enqueues work on `stream` (a CUstream, a cl_command_queue; NULL on a CPU, where it does the
 * work). It runs on the launching thread with the driver current, and must not call the core,
 * except for pp_fail. */
typedef pp_status (*pp_native_fn)(void* user, void* stream, const pp_native_binding* bindings,
                                  const void* scalars);

typedef struct pp_step {
  size_t struct_size; /* also the stride of an array of steps */
  pp_step_kind kind;
  /* The bindings, in order. NULL in a dispatch or native step: every slot. In a repeat: slots that
   * rotate after each round, slots[i] taking what slots[i + 1] had, for the rest of the plan. */
  const uint32_t* slots;
  size_t slot_count;

  pp_program* program;
  const char* entry;
  uint32_t group_size[3]; /* 0 means 1 */
  uint64_t groups[3];     /* all 0: enough to cover the launch's extent; otherwise 0 means 1 */
  /* Appended to the launch's scalars, at the next multiple of 8 bytes. */
  const void* constants;
  size_t constants_size;

  uint64_t size;
  uint64_t destination_offset;
  uint64_t source_offset;
  uint8_t fill_byte;

  uint64_t repeats;
  size_t step_count;

  pp_native_fn native;
  void* user; /* must outlive the kernel */
} pp_step;

typedef struct pp_plan {
  size_t struct_size;
  const char* name;    /* stable across runs, and unique among the kernel's variants */
  const char* dialect; /* of the devices that it serves */
  const uint64_t* scratch_sizes;
  size_t scratch_count;
  const pp_step* steps;
  size_t step_count;
  uint32_t flags;
} pp_plan;
enum {
  /* Its floating results may round otherwise than the first variant's, so tuning takes it only for
   * a clear gain over every variant without this flag. */
  PP_PLAN_ROUNDS_DIFFERENTLY = 1
};

/* ---- Kernels ---- */

typedef struct pp_kernel_desc {
  size_t struct_size;
  const char* name;
  const pp_access* parameters; /* one for each buffer argument */
  size_t parameter_count;
  const pp_capability* requirements; /* a device must have at least these values */
  size_t requirement_count;
  /* Any text that is the same in every run for the same computation, and differs for another.
   * Measured times persist under it. NULL: the name and the code of the first variant, or, if that
   * is a provider, nothing persists. */
  const char* identity;
} pp_kernel_desc;

/* A kernel is a computation with variants, all of which leave the same visible state. On each
 * device, the first variant that was added for its dialect and can serve runs, until tuning finds a
 * faster one among the plans added after it and, if it is a provider, that provider's others. */
PP_API pp_status pp_kernel_create(pp_context* context, const pp_kernel_desc* desc,
                                  pp_kernel** kernel);
PP_API void pp_kernel_retain(pp_kernel* kernel);
PP_API void pp_kernel_release(pp_kernel* kernel);

/* Keeps placement from choosing a device that has the capability, with `reason` as its refusal. A
 * launch that is pinned to such a device still runs there. Call it before the first launch. */
PP_API pp_status pp_kernel_avoid(pp_kernel* kernel, const char* capability, const char* reason);

/* The simple variant: one dispatch of `entry` with every argument, over the launch's extent, in
 * groups of `group_size` lanes (ignored for "c"). The last group may reach past the extent. */
PP_API pp_status pp_kernel_add_source(pp_kernel* kernel, const char* dialect, const char* source,
                                      const char* entry, uint32_t group_size);
PP_API pp_status pp_kernel_add_plan(pp_kernel* kernel, const pp_plan* plan);

typedef struct pp_launch_desc pp_launch_desc;
typedef struct pp_plan_list pp_plan_list;

/* Makes variants on demand, for a chosen device and the actual arguments. */
typedef struct pp_provider {
  size_t struct_size;
  const char* const* dialects;
  size_t dialect_count;
  /* Adds plans, best first. The core remembers recent answers by device and launch->key. It runs
   * on the launching thread with no lock held, and may call the core. To decline a device, fail
   * with PP_ERROR_UNSUPPORTED and the reason. */
  pp_status (*provide)(void* user, pp_device* device, const pp_launch_desc* launch,
                       pp_plan_list* plans);
  void (*destroy)(void* user); /* optional; called when the kernel goes */
  void* user;

  /* Optional, all three or none: further plans for tuning to try, which only a kernel that runs
   * for long ever needs. `keep` runs on the launching thread, and gives what `propose` must know of
   * the launch (NULL: there is nothing to propose), which lives until `drop`. `propose` adds plans
   * for that launch's key, likeliest first; if `wanted` is not NULL, only the plan of that name is
   * needed. It and `drop` may run on any thread, and must not launch or release the kernel. */
  void* (*keep)(void* user, const pp_launch_desc* launch);
  pp_status (*propose)(void* kept, pp_device* device, const char* wanted, pp_plan_list* plans);
  void (*drop)(void* kept);
} pp_provider;
PP_API pp_status pp_kernel_add_provider(pp_kernel* kernel, const pp_provider* provider);
PP_API pp_status pp_plan_list_add(pp_plan_list* plans, const pp_plan* plan);

/* ---- Launches ---- */

/* The part of an argument that one launch touches, in bytes from the start of its view. */
typedef struct pp_touch {
  uint64_t offset;
  uint64_t size;
  pp_access access;
} pp_touch;

/* What placement weighs. */
typedef struct pp_work {
  double bytes; /* of memory traffic. 0: the bytes that the launch touches */
  double operations;
  double fp64_operations; /* not counted in `operations` */
  double parallelism;     /* independent pieces. 0: enough for any device */
} pp_work;

/* How placement saw one device for one launch. */
typedef struct pp_candidate {
  size_t struct_size;
  const char* device; /* its id */
  int32_t chosen;
  int32_t can_serve;
  const char* reason; /* why it won, lost or cannot serve, in a few words; never NULL */
  /* For one trip, with one-off costs spread over the trips that are expected. The least wins,
   * unless `reason` says otherwise. The next four are parts of it, and there may be others. */
  double predicted_seconds;
  double startup_seconds;
  double transfer_seconds;
  double run_seconds;
  double company_seconds; /* of the other launches that share its data */
  /* The launch's own time there, by the roofline and by the median of earlier samples, if any. */
  double roofline_seconds;
  double measured_seconds;
  uint64_t samples;
} pp_candidate;

enum {
  PP_LAUNCH_ANY_DEVICE = 1, /* ignore the context's pinned device */
  PP_LAUNCH_TIMED = 2       /* add the device's time to pp_kernel_get_seconds */
};

struct pp_launch_desc {
  size_t struct_size;
  const pp_view* arguments; /* one for each parameter; an empty view needs no buffer */
  size_t argument_count;
  const void* scalars;
  size_t scalars_size;
  uint64_t extent[3]; /* lanes, for dispatches that give no groups. 0 in [1] or [2] means 1 */
  pp_device* device;  /* runs there or fails. NULL: the context's setting, by default placement */
  uint32_t flags;
  const pp_touch* touches; /* one for each argument. NULL: whole views, as the kernel declares */
  uint64_t key;            /* launches with equal keys can use the same provided plans */

  pp_work work;
  /* When the launch is part of a loop: the trips still to come, this one included. Without it, a
   * launch is expected to go on for as long again as it has so far. */
  double trip_count;
  const void* situation; /* whatever the kernel's providers need to know of this launch */

  /* Optional. Called for each device before pp_launch returns, with no lock held. The candidate's
   * strings are valid during the call. */
  void (*explain)(void* user, const pp_candidate* candidate);
  void* explain_user;
};

/* Chooses a device, brings the data there and enqueues the kernel, then returns; a CPU device may
 * run it first. A fault during the run is reported by whatever next waits for it. If the chosen
 * device cannot start, compile or allocate, and was not pinned, the next best one is tried. After a
 * failure, what the launch writes either keeps its old data or is lost. A warm launch allocates
 * nothing. `ran_on` may be NULL. */
PP_API pp_status pp_launch(pp_kernel* kernel, const pp_launch_desc* launch, pp_device** ran_on);

/* Waits for the kernel's timed launches on `device`, and gives their total by the device's clock,
 * without compilation and transfers. */
PP_API pp_status pp_kernel_get_seconds(pp_kernel* kernel, pp_device* device, double* seconds);

/* ---- Tuning ---- */

typedef int32_t pp_variant_state;
enum {
  PP_VARIANT_IN_USE = 1,  /* serves the launches that are not trials */
  PP_VARIANT_WAITING = 2, /* still to be compiled or timed */
  PP_VARIANT_SLOWER = 3,  /* or not faster by enough */
  PP_VARIANT_DROPPED = 4  /* it failed, spills registers, or passes a limit of the device */
};

/* One variant of a kernel, on one device, for launches of about one size. */
typedef struct pp_variant_info {
  size_t struct_size;
  const char* kernel;
  pp_device* device;
  const char* name;
  uint32_t index; /* 0: the first variant, which serves until tuning ends */
  uint32_t flags; /* its plan's */
  pp_variant_state state;
  const char* reason; /* for its state, in a few words; never NULL */
  uint64_t samples;
  double median_seconds;         /* 0 without samples */
  const pp_resources* resources; /* of its main dispatch; zeros where not known, but never NULL */
} pp_variant_info;

/* What `info` points to is valid during the call, which holds no lock. */
typedef void (*pp_variant_fn)(void* user, const pp_variant_info* info);

/* Visit variants in order of index, and neither compile nor wait. The first function gives those
 * for launches with the key, work, extent and views' sizes of `launch`, or none if the device has
 * served no such launch lately. The second gives those of every kernel, device and size that has
 * been tuned or is being tuned, among the kernels that are still alive. */
PP_API pp_status pp_kernel_list_variants(pp_kernel* kernel, pp_device* device,
                                         const pp_launch_desc* launch, pp_variant_fn visit,
                                         void* user);
PP_API pp_status pp_context_list_variants(pp_context* context, pp_variant_fn visit, void* user);

#ifdef __cplusplus
}
#endif

#endif

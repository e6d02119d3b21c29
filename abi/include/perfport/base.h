/* What core.h, plugin.h and compiler.h share: the version, status codes and named values.
 *
 * Versioning. The major version changes when an existing program or plugin would stop working;
 * the minor version when something is added. A struct that starts with `struct_size` only grows
 * at the end. Whoever owns the memory sets `struct_size` to sizeof the struct it was compiled
 * with. The other side accepts shorter structs, reading missing fields as zero, and longer ones,
 * ignoring the excess. Zero is every field's default, so use PP_INIT or a designated initialiser.
 * Structs without `struct_size` never change.
 */
#ifndef PERFPORT_BASE_H
#define PERFPORT_BASE_H

#include <stddef.h>
#include <stdint.h>

#define PP_ABI_MAJOR 1
#define PP_ABI_MINOR 0

#define PP_API __attribute__((visibility("default")))

/* An initialiser for a sized struct with every field at its default. */
#define PP_INIT(type) \
  { sizeof(type) }

typedef int32_t pp_status;
enum {
  PP_OK = 0,
  PP_ERROR_INVALID_ARGUMENT = 1,
  PP_ERROR_NOT_FOUND = 2,   /* no such file, function, entry point or device name */
  PP_ERROR_UNSUPPORTED = 3, /* valid, but this device or version cannot do it */
  PP_ERROR_NO_DEVICE = 4,   /* no device can serve; the message says why each cannot */
  PP_ERROR_OUT_OF_MEMORY = 5,
  PP_ERROR_COMPILE = 6,   /* a device's compiler refused; the message holds its log */
  PP_ERROR_DEVICE = 7,    /* a driver failed */
  PP_ERROR_DATA_LOST = 8, /* a failed device held the only copy, or a failed launch wrote it */
  PP_ERROR_SOURCE = 9,    /* the message is `file:line:column: error: ...` lines */
  PP_ERROR_CANCELLED = 10,
  PP_ERROR_INTERNAL = 11 /* a bug in perfport */
};

typedef int32_t pp_device_kind;
enum { PP_DEVICE_CPU = 1, PP_DEVICE_GPU = 2, PP_DEVICE_OTHER = 3 };

/* An ability or limit of a device. One that a device does not list is 0. Names with no dot, of
 * capabilities, dialects and extensions, are perfport's; a third party's are "vendor.name". */
typedef struct pp_capability {
  const char* name;
  int64_t value;
} pp_capability;

/* Abilities: 1 or 0. */
#define PP_CAP_FP64 "fp64"
#define PP_CAP_ATOMICS64 "atomics64"     /* 64-bit add and compare-and-swap */
#define PP_CAP_EXACT_FP "exact_fp"       /* subnormals; correctly rounded + - * / sqrt; no fusing */
#define PP_CAP_LOOSE_FP "loose_fp"       /* may flush subnormals, mistreat NaN and regroup */
#define PP_CAP_SHUFFLE "shuffle"         /* lanes of a sub-group can exchange values */
#define PP_CAP_ASYNC_COPY "async_copy"   /* "cuda": has cp.async */
#define PP_CAP_HOST_MEMORY "host_memory" /* works on host memory in place */
/* Limits. */
#define PP_CAP_COMPUTE_UNITS "compute_units"   /* multiprocessors, or hardware threads */
#define PP_CAP_LANES_PER_UNIT "lanes_per_unit" /* lanes that a compute unit keeps resident */
#define PP_CAP_SUBGROUP_WIDTH "subgroup_width"
#define PP_CAP_MAX_GROUP_SIZE "max_group_size"
#define PP_CAP_SHARED_BYTES "shared_bytes" /* that one group can declare statically */
#define PP_CAP_DYNAMIC_SHARED_BYTES "dynamic_shared_bytes" /* see the calling conventions */
#define PP_CAP_REGISTERS_PER_UNIT "registers_per_unit"     /* of 32 bits */
#define PP_CAP_CACHE_BYTES "cache_bytes"                   /* of the last level */
#define PP_CAP_NEAR_CACHE_BYTES "near_cache_bytes"         /* one thread's share of a core's */
#define PP_CAP_MEMORY_LIMIT "memory_limit" /* the core's budget; 0 for host memory */
#define PP_CAP_MAX_ALLOCATION "max_allocation"
#define PP_CAP_MAX_BINDINGS "max_bindings"
/* Estimates for placement: what a good kernel reaches, not the datasheet's peak. */
#define PP_CAP_BYTES_PER_SECOND "bytes_per_second"
#define PP_CAP_FP32_PER_SECOND "fp32_per_second"
#define PP_CAP_FP64_PER_SECOND "fp64_per_second"
#define PP_CAP_LINK_BYTES_PER_SECOND "link_bytes_per_second" /* to and from ordinary memory */
#define PP_CAP_LAUNCH_NS "launch_ns"
#define PP_CAP_REPLAY_NS "replay_ns" /* of a launch inside a graph; 0 without graphs */
#define PP_CAP_STARTUP_NS "startup_ns"
#define PP_CAP_COMPILE_NS "compile_ns"

/* What one dispatch's code takes of a compute unit. 0: not known. */
typedef struct pp_resources {
  size_t struct_size;
  uint32_t registers;      /* of each lane */
  uint32_t max_group_size; /* with which the code can be launched */
  uint64_t shared_bytes;   /* of each group */
  uint64_t spilled_bytes;  /* of each lane, that registers cannot hold */
  double occupancy;        /* the share of the unit's lanes that can be resident, up to 1 */
} pp_resources;

/* Calling conventions
 *
 * A dispatch passes N bindings and one block of scalars. The block is laid out as a C struct with
 * every member aligned to its size; device code declares that struct. It is passed only if its
 * size is not zero. A binding designates the first byte of a view; since a device may hold only a
 * window of the buffer, code must stay inside the range that the launch declares. A
 * compare-and-swap may cover the aligned 32-bit word around a byte of that range.
 *
 * "cuda", "hip":
 *   extern "C" __global__ void entry(T0* b0, ..., Scalars scalars)
 * On a device with PP_CAP_DYNAMIC_SHARED_BYTES, each group of `entry` gets N KiB of `extern
 * __shared__` memory if the program defines
 *   __device__ char entry_shared_kib[N];
 *
 * "opencl-c", which cannot take offset pointers, so each binding comes with its origin: the view
 * starts at (__global char*)b0 + origin0.
 *   __kernel void entry(__global T0* b0, long origin0, ..., Scalars scalars)
 *
 * "wgsl": a compute entry point whose @workgroup_size is in literal numbers, equal to the
 * dispatch's. Each of its parameters is one of the built-in values workgroup_id, num_workgroups,
 * global_invocation_id, local_invocation_id and local_invocation_index. They are as if a dispatch
 * could have 2^30 groups in dimension 0. It may use any of:
 *
 *   @group(0) @binding(i) var<storage, read_write> ...     binding i; or `read`
 *   @group(1) @binding(0) var<uniform> scalars: Scalars;   the block of scalars
 *   @group(1) @binding(1) var<uniform> origins: array<vec4<u32>, N>;
 *
 * A binding is all of a device's allocation, whose size is a multiple of 16 bytes. The view starts
 * at the byte whose signed 64-bit offset has origins[i].x and origins[i].y as its low and high
 * words. Bindings may be the same memory, but bytes that one writes must not be used through
 * another. Names that start with `perfport_` are the plugin's.
 *
 * "c": a pp_c_entry. Groups are numbered with dimension 0 fastest and have one lane each. The
 * entry is called, possibly from many threads at once, for disjoint ranges that cover them all.
 */
#define PP_DIALECT_C "c"
#define PP_DIALECT_CUDA "cuda"
#define PP_DIALECT_HIP "hip"
#define PP_DIALECT_OPENCL "opencl-c"
#define PP_DIALECT_WGSL "wgsl"

typedef void (*pp_c_entry)(void* const* bindings, const void* scalars, int64_t first_group,
                           int64_t end_group);

/* The largest block of scalars: what OpenCL guarantees for all of a kernel's arguments. */
#define PP_MAX_SCALAR_BYTES 1024

/* Compilation never uses fast-math or flush-to-zero, and rounds division and sqrt correctly where
 * the device can. These flags ask for more. */
enum { PP_COMPILE_NO_FUSING = 1 /* keep a*b + c as two roundings */ };

#endif

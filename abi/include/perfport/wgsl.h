/* The dialect of WebGPU, and what its devices need beyond base.h. core.h's rules hold.
 *
 * Calling convention. An entry is a WGSL compute entry point whose @workgroup_size is in literal
 * numbers, equal to the dispatch's. Each of its parameters is one of the built-in values
 * workgroup_id, num_workgroups, global_invocation_id, local_invocation_id and
 * local_invocation_index. They are as if a dispatch could have 2^30 groups in dimension 0. It may
 * use any of:
 *
 *   @group(0) @binding(i) var<storage, read_write> ...     binding i; or `read`
 *   @group(1) @binding(0) var<uniform> scalars: Scalars;   the block of scalars
 *   @group(1) @binding(1) var<uniform> origins: array<vec4<u32>, N>;
 *
 * A binding is all of a device's allocation, whose size is a multiple of 16 bytes. The view starts
 * at the byte whose signed 64-bit offset has origins[i].x and origins[i].y as its low and high
 * words. Bindings may be the same memory, but bytes that one writes must not be used through
 * another. Names that start with `perfport_` are the plugin's.
 */
#ifndef PERFPORT_WGSL_H
#define PERFPORT_WGSL_H

#include <perfport/core.h>

#ifdef __cplusplus
extern "C" {
#endif

#define PP_DIALECT_WGSL "wgsl"

/* An ability, of a sort: its arithmetic may flush subnormals, mistreat NaN and regroup. */
#define PP_CAP_LOOSE_FP "loose_fp"

/* Keeps placement from choosing a device that has the capability, with `reason` as its refusal. A
 * launch that is pinned to such a device still runs there. Call it before the first launch. */
PP_API pp_status pp_kernel_avoid(pp_kernel* kernel, const char* capability, const char* reason);

#ifdef __cplusplus
}
#endif

#endif

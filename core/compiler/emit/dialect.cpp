#include "emit/dialect.hpp"

#include <perfport/base.h>

namespace pp::compiler {
namespace {

constexpr Dialect kC = {
    .name = PP_DIALECT_C,
    .wide_integer = "long long",
    .wide_suffix = "LL",
    .function = "static inline ",
    .restrict = "restrict ",
    .group = "group",
    .lane = "0",
    .to_bits = {"pp_bits_of_f32", "pp_bits_of_f64"},
    .from_bits = {"pp_f32_of_bits", "pp_f64_of_bits"},
    .atomic_add = {"__sync_fetch_and_add", "__sync_fetch_and_add"},
    .compare_and_swap = {"__sync_val_compare_and_swap", "__sync_val_compare_and_swap"},
};

constexpr Dialect kCuda = {
    .name = PP_DIALECT_CUDA,
    .has_groups = true,
    .wide_integer = "long long",
    .wide_suffix = "LL",
    .function = "static __device__ __forceinline__ ",
    .entry = "extern \"C\" __global__ void __launch_bounds__(",
    .entry_end = ") ",
    .shared = "__shared__ ",
    .restrict = "__restrict__ ",
    .group = "(i64)blockIdx.x",
    .lane = "(i64)threadIdx.x",
    .hidden_zero = "blockIdx.z",
    .barrier = "__syncthreads()",
    .shuffle = "__shfl_xor_sync(0xffffffffu, ",
    .shuffle_from = {"__shfl_up_sync(0xffffffffu, ", "__shfl_down_sync(0xffffffffu, "},
    .to_bits = {"__float_as_uint", "(u64)__double_as_longlong"},
    .from_bits = {"__uint_as_float", "__longlong_as_double"},
    .atomic_add = {"atomicAdd", "atomicAdd"},
    .compare_and_swap = {"atomicCAS", "atomicCAS"},
    .adds_floats_atomically = true,
    .has_ptx = true,
};

constexpr Dialect kHip = [] {
  Dialect hip = kCuda;
  hip.name = PP_DIALECT_HIP;
  hip.hidden_zero = "";
  hip.shuffle = "__shfl_xor(";
  hip.shuffle_from[0] = "__shfl_up(";
  hip.shuffle_from[1] = "__shfl_down(";
  hip.has_ptx = false;
  hip.adds_floats_atomically = false;
  return hip;
}();

constexpr Dialect kOpenCl = {
    .name = PP_DIALECT_OPENCL,
    .has_groups = true,
    .has_origins = true,
    .has_vector_types = true,
    .overloads_math = true,
    .wide_integer = "long",
    .wide_suffix = "L",
    .function = "static inline ",
    .entry = "__kernel __attribute__((reqd_work_group_size(",
    .entry_end = ", 1, 1))) void ",
    .global = "__global ",
    .local = "__local ",
    .shared = "__local ",
    .restrict = "restrict ",
    .group = "(i64)(u32)get_group_id(0)",
    .lane = "(i64)(u32)get_local_id(0)",
    .hidden_zero = "get_group_id(2)",
    .barrier = "barrier(CLK_LOCAL_MEM_FENCE | CLK_GLOBAL_MEM_FENCE)",
    .to_bits = {"as_uint", "as_ulong"},
    .from_bits = {"as_float", "as_double"},
    .atomic_add = {"atomic_add", "atom_add"},
    .compare_and_swap = {"atomic_cmpxchg", "atom_cmpxchg"},
};

// It has a printer of its own, in wgsl/.
constexpr Dialect kWgsl = {.name = PP_DIALECT_WGSL, .has_groups = true};

}  // namespace

const Dialect* find_dialect(std::string_view name) {
  for (const Dialect* dialect : {&kC, &kCuda, &kHip, &kOpenCl, &kWgsl}) {
    if (dialect->name == name) {
      return dialect;
    }
  }
  return nullptr;
}

}  // namespace pp::compiler

#include "emit/prelude.hpp"

#include <algorithm>

#include "ir/math.hpp"

namespace pp::compiler {
namespace {

// What every version of glibc's libmvec has.
constexpr std::string_view kVectorFunctions[] = {"sin", "cos", "exp", "log", "pow"};

// What it has had since 2.35.
constexpr std::string_view kLaterVectorFunctions[] = {
    "tan",   "asin", "acos",  "atan", "atan2", "sinh",  "cosh", "tanh",  "asinh", "acosh",
    "atanh", "exp2", "expm1", "log2", "log10", "log1p", "cbrt", "hypot", "erf",   "erfc"};

constexpr std::string_view kVectorAttributes =
    R"(#if defined(__x86_64__) && defined(__gnu_linux__) && !defined(__clang__)
#include <features.h>
#define PP_VECTOR __attribute__((simd("notinbranch"), const, nothrow))
#else
#define PP_VECTOR
#endif
#if __GLIBC__ * 100 + __GLIBC_MINOR__ >= 235
#define PP_LATER_VECTOR PP_VECTOR
#else
#define PP_LATER_VECTOR
#endif
)";

// Hides a running sum from the vectoriser of gcc before 12.4 and 13.2.
constexpr std::string_view kCarry = R"(#define PP_GCC (__GNUC__ * 100 + __GNUC_MINOR__)
#if defined(__clang__) || PP_GCC >= 1302 || (PP_GCC >= 1204 && PP_GCC < 1300)
#define PP_CARRY(sum) (sum)
#elif PP_GCC >= 1200
#define PP_CARRY(sum) __builtin_assoc_barrier(sum)
#else
#define PP_CARRY(sum) ({ __auto_type pp_sum = (sum); __asm__("" : "+x"(pp_sum)); pp_sum; })
#endif
)";

// Four vectors where there are 32 registers, and two where there are 16.
constexpr std::string_view kRegisterRow = R"(#if defined(__AVX512VBMI2__)
#define PP_REGISTER_ROW 256LL
#elif defined(__AVX512VL__)
#define PP_REGISTER_ROW 128LL
#elif defined(__AVX__) || defined(__aarch64__)
#define PP_REGISTER_ROW 64LL
#else
#define PP_REGISTER_ROW 32LL
#endif
)";

// `to` is aligned to 16 bytes. Storing a whole cache line at once is a quarter faster, where it
// fits.
constexpr std::string_view kStreamingStores = R"(#if defined(__clang__)
#define PP_STREAM(suffix, to, value) __builtin_nontemporal_store(value, to)
#elif defined(__SSE2__)
#define PP_STREAM(suffix, to, value) __builtin_ia32_movntdq##suffix(to, value)
#else
#define PP_STREAM(suffix, to, value) (*(to) = (value))
#endif
#define PP_STREAM_BY(width, suffix) \
  if ((u64)to % width == 0 && bytes % width == 0) { \
    typedef i64 piece __attribute__((vector_size(width), may_alias)); \
    for (i64 i = 0; i < bytes / width; i++) \
      PP_STREAM(suffix, (piece*)to + i, ((const piece*)from)[i]); \
    return; \
  }
static inline void pp_stream(void* to, const void* from, i64 bytes) {
#if defined(__AVX512F__)
  PP_STREAM_BY(64, 512)
#endif
#if defined(__AVX__)
  PP_STREAM_BY(32, 256)
#endif
  PP_STREAM_BY(16, )
}
static inline void pp_stream_copy(char* to, const char* from, i64 bytes) {
  i64 done = -(u64)to % 64 < (u64)bytes ? -(u64)to % 64 : bytes;
  if (done > 0) __builtin_memcpy(to, from, done);
  for (; done + 64 <= bytes; done += 64) {
    _Alignas(64) char line[64];
    __builtin_memcpy(line, from + done, 64);
    pp_stream(to + done, line, 64);
  }
  if (done < bytes) __builtin_memcpy(to + done, from + done, bytes - done);
}
)";

// Only whole 16-byte copies can pass the first cache by.
constexpr std::string_view kFetches = R"(#if __CUDA_ARCH__ >= 800
#define PP_FETCH(wanted, level, to, from, bytes) \
  asm volatile("{ .reg .pred p; setp.ne.u32 p, %0, 0; @p cp.async." #level \
               ".shared.global [%1], [%2], " #bytes "; }" \
               :: "r"((u32)(wanted)), "r"((u32)__cvta_generic_to_shared(to)), "l"(from) : "memory")
#define PP_AWAIT(left) \
  asm volatile("cp.async.commit_group; cp.async.wait_group " #left ";" ::: "memory")
#else
#define PP_FETCH(wanted, level, to, from, bytes) if (wanted) memcpy(to, from, bytes)
#define PP_AWAIT(left)
#endif
)";

// In a branch, NVIDIA's compiler may take a vector apart, and works out its address anew.
constexpr std::string_view kGuardedStores = R"(#define PP_STORE(wanted, policy, to, from) { \
  uint4 bits; \
  memcpy(&bits, from, sizeof bits); \
  asm volatile("{ .reg .pred p; setp.ne.u32 p, %0, 0; @p st.global" policy \
               ".v4.b32 [%1], {%2, %3, %4, %5}; }" :: "r"((u32)(wanted)), "l"(to), \
               "r"(bits.x), "r"(bits.y), "r"(bits.z), "r"(bits.w) : "memory"); \
}
)";

constexpr std::string_view kPins = R"(static __device__ __forceinline__ u32 pp_pin(u32 value) {
  asm volatile("" : "+r"(value));
  return value;
}
static __device__ __forceinline__ i64 pp_pin(i64 value) {
  asm volatile("" : "+l"(value));
  return value;
}
)";

// A warp's lanes, in the order of the first lane that has their key.
constexpr std::string_view kPlaceAmongEquals = R"((i32 key) {
#if __CUDA_ARCH__ >= 700
  const u32 peers = __match_any_sync(0xffffffffu, key), leader = __ffs(peers) - 1;
  u32 before = peers & ((1u << (threadIdx.x & 31)) - 1), undecided = 0xffffffffu;
  for (u32 bit = 16; bit > 0; bit >>= 1) {
    const u32 higher = __ballot_sync(0xffffffffu, leader & bit);
    before |= leader & bit ? undecided & ~higher : 0;
    undecided &= leader & bit ? higher : ~higher;
  }
  return (threadIdx.x & ~31u) + __popc(before);
#else
  return threadIdx.x;
#endif
})";

std::string type_definitions(const Dialect& dialect, const Needs& needs) {
  std::string text;
  if (dialect.has_origins) {
    text += needs.fp64 ? "#pragma OPENCL EXTENSION cl_khr_fp64 : enable\n" : "";
    text += needs.atomics64 ? "#pragma OPENCL EXTENSION cl_khr_int64_base_atomics : enable\n" : "";
  }
  text += cat("typedef signed char i8;\ntypedef unsigned char u8;\n",
              "typedef short i16;\ntypedef unsigned short u16;\n",
              "typedef int i32;\ntypedef unsigned int u32;\n", "typedef ", dialect.wide_integer,
              " i64;\ntypedef unsigned ", dialect.wide_integer, " u64;\n", "typedef float f32;\n",
              needs.fp64 ? "typedef double f64;\n" : "");
  for (const auto& [type, length] : needs.vectors) {
    constexpr std::string_view kBuiltIn[] = {"",    "uchar", "char", "uchar", "short", "ushort",
                                             "int", "uint",  "long", "ulong", "float", "double"};
    const std::string name = cat(name_of(type), 'x', length);
    text += dialect.has_vector_types
                ? cat("typedef ", kBuiltIn[static_cast<int>(type)], length, ' ', name, ";\n")
                : cat("struct alignas(", size_of(type) * length, ") ", name, " { ", c_type(type),
                      " s[", length, "]; };\n");
  }
  return text;
}

// An exact expression in `a` and `b`, for a function that the library's version would keep scalar.
std::string inline_math(const MathFunction& function) {
  const std::string_view name = function.base_name;
  const bool is_wide = function.result == Type::F64;
  if (name == "round") {
    // The amount is the last number below a half.
    return is_wide ? "__builtin_trunc(a + __builtin_copysign(0x1.fffffffffffffp-2, a))"
                   : "__builtin_truncf(a + __builtin_copysignf(0x1.fffffep-2f, a))";
  }
  if (name == "rsqrt") {
    return is_wide ? "1 / __builtin_sqrt(a)" : "1 / __builtin_sqrtf(a)";
  }
  return name == "fmin"   ? "b < a || a != a ? b : a"
         : name == "fmax" ? "b > a || a != a ? b : a"
         : name == "fdim" ? "a <= b ? 0 : a - b"
                          : "";
}

std::string math_declaration(const MathFunction& function) {
  const std::string_view type = c_type(function.result);
  if (const std::string value = inline_math(function); !value.empty()) {
    return cat("static inline ", type, " pp_", function.name, '(', type, " a",
               function.arity == 2 ? cat(", ", type, " b") : "", ") { return ", value,
               "; }\n#define ", function.name, " pp_", function.name, '\n');
  }
  std::vector<std::string> parameters;
  for (int i = 0; i < function.arity; i++) {
    parameters.emplace_back(c_type(function.parameters[i]));
  }
  const std::string signature = cat(function.name, '(', join(parameters, ", "), ')');
  const std::string_view attributes =
      std::ranges::count(kVectorFunctions, function.base_name) > 0        ? "PP_VECTOR "
      : std::ranges::count(kLaterVectorFunctions, function.base_name) > 0 ? "PP_LATER_VECTOR "
                                                                          : "";
  // gcc vectorises a call under a condition only if it knows the function by its own name.
  if (function.base_name != "pow") {
    return cat(attributes, type, ' ', signature, ";\n");
  }
  // But its vectorised pow(x, 0.5) is wrong at -infinity.
  return cat("#define ", function.name, " pp_", function.name, "\nPP_VECTOR ", type, ' ', signature,
             " __asm__(\"", function.name, "\");\n");
}

// What the other dialects have built in.
std::string c_support(const Needs& needs) {
  std::string text;
  for (const std::string_view bits : {"32", "64"}) {
    if (bits == "32" || needs.fp64) {
      const std::string both = cat("union { f", bits, " f; u", bits, " u; } x = ");
      text += cat("static inline u", bits, " pp_bits_of_f", bits, "(f", bits, " f) { ", both,
                  "{.f = f}; return x.u; }\n", "static inline f", bits, " pp_f", bits, "_of_bits(u",
                  bits, " u) { ", both, "{.u = u}; return x.f; }\n");
    }
  }
  text += needs.functions.empty() ? "" : kVectorAttributes;
  text += needs.running_sums ? kCarry : "";
  text += needs.register_row ? kRegisterRow : "";
  for (const std::string_view name : needs.functions) {
    text += math_declaration(*find_math_function(name));
  }
  text += needs.streams ? kStreamingStores : "";
  return text;
}

// From the parameters on.
std::string helper_body(std::string_view helper, std::string_view type) {
  if (helper == "square") {
    return cat('(', type, " a) { return a * a; }");
  }
  if (helper == "place_among_equals") {
    return std::string(kPlaceAmongEquals);
  }
  if (helper == "normal_rsqrt") {
    return R"((f32 a) { asm("rsqrt.approx.ftz.f32 %0, %0;" : "+f"(a)); return a; })";
  }
  return cat('(', type, " a, ", type, " b) { return a ", helper == "min" ? '<' : '>',
             " b ? a : b; }");
}

}  // namespace

std::string prelude(const Dialect& dialect, const Needs& needs) {
  std::string text = type_definitions(dialect, needs);
  text += dialect.has_groups ? "" : c_support(needs);
  text += needs.fetches ? kFetches : "";
  text += needs.guarded_stores ? kGuardedStores : "";
  text += needs.pins ? kPins : "";
  for (const auto& [helper, type] : needs.helpers) {
    const std::string_view name = c_type(type);
    text += cat(dialect.function, name, " pp_", helper, '_', name, helper_body(helper, name), '\n');
  }
  if (needs.checks) {
    text += cat(dialect.function, "i64 pp_check(i64 index, i64 low, i64 high, ", dialect.global,
                "i32* fault, i32 code) {\n  if (index >= low && index < high) return index;\n",
                "  *fault = code;\n  return low;\n}\n");
  }
  return text;
}

}  // namespace pp::compiler

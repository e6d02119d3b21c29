#include "emit/prelude.hpp"

#include <algorithm>

#include "ir/math.hpp"

namespace pp::compiler {
namespace {

// What every version of glibc's libmvec has.
constexpr std::string_view kVectorFunctions[] = {"sin", "cos", "exp", "log", "pow"};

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
  if ((u64)to % width == 0) { \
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
)";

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

std::string math_declaration(const MathFunction& function) {
  const std::string_view type = c_type(function.result);
  if (function.base_name == "fmin" || function.base_name == "fmax") {
    // The library's cannot be vectorised.
    return cat("static inline ", type, " pp_", function.name, '(', type, " a, ", type,
               " b) { return b ", function.base_name == "fmin" ? '<' : '>',
               " a || a != a ? b : a; }\n#define ", function.name, " pp_", function.name, '\n');
  }
  std::vector<std::string> parameters;
  for (int i = 0; i < function.arity; i++) {
    parameters.emplace_back(c_type(function.parameters[i]));
  }
  const std::string signature = cat(function.name, '(', join(parameters, ", "), ')');
  if (std::ranges::count(kVectorFunctions, function.base_name) == 0) {
    return cat(type, ' ', signature, ";\n");
  }
  // Under their own names gcc rewrites these, and its vectorised pow(x, 0.5) is wrong at -infinity.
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
  if (!needs.functions.empty()) {
    text +=
        "#if defined(__x86_64__) && defined(__gnu_linux__) && !defined(__clang__)\n"
        "#define PP_VECTOR __attribute__((simd(\"notinbranch\"), const, nothrow))\n"
        "#else\n#define PP_VECTOR\n#endif\n";
  }
  for (const std::string_view name : needs.functions) {
    text += math_declaration(*find_math_function(name));
  }
  text += needs.streams ? kStreamingStores : "";
  return text;
}

}  // namespace

std::string prelude(const Dialect& dialect, const Needs& needs) {
  std::string text = type_definitions(dialect, needs);
  text += dialect.has_groups ? "" : c_support(needs);
  for (const auto& [helper, type] : needs.helpers) {
    const std::string_view name = c_type(type);
    text += cat(dialect.function, name, " pp_", helper, '_', name, '(', name, " a",
                helper == "square" ? ") { return a * a; }\n"
                                   : cat(", ", name, " b) { return a ", helper == "min" ? '<' : '>',
                                         " b ? a : b; }\n"));
  }
  if (needs.checks) {
    text += cat(dialect.function, "i64 pp_check(i64 index, i64 low, i64 high, ", dialect.global,
                "i32* fault, i32 code) {\n  if (index >= low && index < high) return index;\n",
                "  *fault = code;\n  return low;\n}\n");
  }
  return text;
}

}  // namespace pp::compiler

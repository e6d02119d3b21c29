#include "frontend/standard_headers.hpp"

#include <limits>

#include "frontend/token.hpp"
#include "ir/math.hpp"

namespace pp::compiler::frontend {
namespace {

constexpr std::string_view kPredefined = R"(
#define __STDC_VERSION__ 201112L
#define __STDC_HOSTED__ 1
#define __STDC_IEC_559__ 1
#define __FINITE_MATH_ONLY__ 0
#define __FLT_EVAL_METHOD__ 0
#define __FLT_MANT_DIG__ 24
#define __DBL_MANT_DIG__ 53
#define __linux__ 1
#define __linux 1
#define __gnu_linux__ 1
#define __unix__ 1
#define __unix 1
#define __ELF__ 1
#define __LP64__ 1
#define _LP64 1
#define __CHAR_BIT__ 8
#define __SCHAR_MAX__ 127
#define __SHRT_MAX__ 32767
#define __INT_MAX__ 2147483647
#define __LONG_MAX__ 9223372036854775807L
#define __LONG_LONG_MAX__ 9223372036854775807LL
#define __PTRDIFF_MAX__ 9223372036854775807L
#define __INTPTR_MAX__ 9223372036854775807L
#define __SIZE_MAX__ 18446744073709551615UL
#define __UINTPTR_MAX__ 18446744073709551615UL
#define __SIZEOF_SHORT__ 2
#define __SIZEOF_INT__ 4
#define __SIZEOF_LONG__ 8
#define __SIZEOF_LONG_LONG__ 8
#define __SIZEOF_FLOAT__ 4
#define __SIZEOF_DOUBLE__ 8
#define __SIZEOF_POINTER__ 8
#define __SIZEOF_SIZE_T__ 8
#define __SIZEOF_PTRDIFF_T__ 8
#define __SIZEOF_WCHAR_T__ 4
#define __ORDER_LITTLE_ENDIAN__ 1234
#define __ORDER_BIG_ENDIAN__ 4321
#define __ORDER_PDP_ENDIAN__ 3412
#define __BYTE_ORDER__ __ORDER_LITTLE_ENDIAN__
#define __FLOAT_WORD_ORDER__ __ORDER_LITTLE_ENDIAN__
)";

constexpr std::string_view kEndian = R"(
#include <features.h>
#define __LITTLE_ENDIAN 1234
#define __BIG_ENDIAN 4321
#define __PDP_ENDIAN 3412
#define __BYTE_ORDER __LITTLE_ENDIAN
#define __FLOAT_WORD_ORDER __BYTE_ORDER
#define LITTLE_ENDIAN __LITTLE_ENDIAN
#define BIG_ENDIAN __BIG_ENDIAN
#define PDP_ENDIAN __PDP_ENDIAN
#define BYTE_ORDER __BYTE_ORDER
)";

constexpr std::string_view kStddef = R"(
typedef unsigned long size_t;
typedef long ptrdiff_t;
typedef int wchar_t;
#ifndef NULL
#define NULL ((void*)0)
#endif
)";

constexpr std::string_view kMath = R"(
#include <features.h>
typedef float float_t;
typedef double double_t;
#define M_E 2.7182818284590452354
#define M_LOG2E 1.4426950408889634074
#define M_LOG10E 0.43429448190325182765
#define M_LN2 0.69314718055994530942
#define M_LN10 2.30258509299404568402
#define M_PI 3.14159265358979323846
#define M_PI_2 1.57079632679489661923
#define M_PI_4 0.78539816339744830962
#define M_1_PI 0.31830988618379067154
#define M_2_PI 0.63661977236758134308
#define M_2_SQRTPI 1.12837916709551257390
#define M_SQRT2 1.41421356237309504880
#define M_SQRT1_2 0.70710678118654752440
#define INFINITY (__builtin_inff())
#define NAN (__builtin_nanf(""))
#define HUGE_VAL (__builtin_inf())
#define HUGE_VALF (__builtin_inff())
#define FP_NAN 0
#define FP_INFINITE 1
#define FP_ZERO 2
#define FP_SUBNORMAL 3
#define FP_NORMAL 4
#define fpclassify(x) fpclassify(x)
#define isfinite(x) isfinite(x)
#define isinf(x) isinf(x)
#define isnan(x) isnan(x)
#define isnormal(x) isnormal(x)
#define signbit(x) signbit(x)
#define isgreater(x, y) ((x) > (y))
#define isgreaterequal(x, y) ((x) >= (y))
#define isless(x, y) ((x) < (y))
#define islessequal(x, y) ((x) <= (y))
#define isunordered(x, y) (!!isnan(x) | !!isnan(y))
)";

constexpr std::string_view kFloat = R"(
#define FLT_RADIX 2
#define FLT_ROUNDS 1
#define FLT_EVAL_METHOD 0
#define FLT_MANT_DIG 24
#define FLT_DIG 6
#define FLT_DECIMAL_DIG 9
#define FLT_HAS_SUBNORM 1
#define FLT_MIN_EXP (-125)
#define FLT_MAX_EXP 128
#define FLT_MIN_10_EXP (-37)
#define FLT_MAX_10_EXP 38
#define FLT_MAX 3.40282346638528859812e+38F
#define FLT_MIN 1.17549435082228750797e-38F
#define FLT_TRUE_MIN 1.40129846432481707092e-45F
#define FLT_EPSILON 1.1920928955078125e-7F
#define DBL_MANT_DIG 53
#define DBL_DIG 15
#define DBL_DECIMAL_DIG 17
#define DBL_HAS_SUBNORM 1
#define DBL_MIN_EXP (-1021)
#define DBL_MAX_EXP 1024
#define DBL_MIN_10_EXP (-307)
#define DBL_MAX_10_EXP 308
#define DBL_MAX 1.79769313486231570815e+308
#define DBL_MIN 2.22507385850720138309e-308
#define DBL_TRUE_MIN 4.94065645841246544177e-324
#define DBL_EPSILON 2.22044604925031308085e-16
)";

constexpr std::string_view kLimits = R"(
#include <features.h>
#define CHAR_BIT 8
#define MB_LEN_MAX 16
#define PATH_MAX 4096
#define SSIZE_MAX LONG_MAX
#define SCHAR_MIN (-128)
#define SCHAR_MAX 127
#define UCHAR_MAX 255
#ifdef __CHAR_UNSIGNED__
#define CHAR_MIN 0
#define CHAR_MAX 255
#else
#define CHAR_MIN (-128)
#define CHAR_MAX 127
#endif
#define SHRT_MIN (-32768)
#define SHRT_MAX 32767
#define USHRT_MAX 65535
#define INT_MIN (-2147483647 - 1)
#define INT_MAX 2147483647
#define UINT_MAX 4294967295U
#define LONG_MIN (-9223372036854775807L - 1)
#define LONG_MAX 9223372036854775807L
#define ULONG_MAX 18446744073709551615UL
#define LLONG_MIN (-9223372036854775807LL - 1)
#define LLONG_MAX 9223372036854775807LL
#define ULLONG_MAX 18446744073709551615ULL
)";

constexpr std::string_view kStdint = R"(
#include <features.h>
typedef signed char int8_t, int_least8_t, int_fast8_t;
typedef unsigned char uint8_t, uint_least8_t, uint_fast8_t;
typedef short int16_t, int_least16_t;
typedef unsigned short uint16_t, uint_least16_t;
typedef int int32_t, int_least32_t;
typedef unsigned uint32_t, uint_least32_t;
typedef long int64_t, int_least64_t, int_fast16_t, int_fast32_t, int_fast64_t, intptr_t, intmax_t;
typedef unsigned long uint64_t, uint_least64_t, uint_fast16_t, uint_fast32_t, uint_fast64_t,
    uintptr_t, uintmax_t;
#define INT8_MIN (-128)
#define INT8_MAX 127
#define UINT8_MAX 255
#define INT16_MIN (-32768)
#define INT16_MAX 32767
#define UINT16_MAX 65535
#define INT32_MIN (-2147483647 - 1)
#define INT32_MAX 2147483647
#define UINT32_MAX 4294967295U
#define INT64_MIN (-9223372036854775807L - 1)
#define INT64_MAX 9223372036854775807L
#define UINT64_MAX 18446744073709551615UL
#define INT_LEAST8_MIN INT8_MIN
#define INT_LEAST8_MAX INT8_MAX
#define UINT_LEAST8_MAX UINT8_MAX
#define INT_LEAST16_MIN INT16_MIN
#define INT_LEAST16_MAX INT16_MAX
#define UINT_LEAST16_MAX UINT16_MAX
#define INT_LEAST32_MIN INT32_MIN
#define INT_LEAST32_MAX INT32_MAX
#define UINT_LEAST32_MAX UINT32_MAX
#define INT_LEAST64_MIN INT64_MIN
#define INT_LEAST64_MAX INT64_MAX
#define UINT_LEAST64_MAX UINT64_MAX
#define INT_FAST8_MIN INT8_MIN
#define INT_FAST8_MAX INT8_MAX
#define UINT_FAST8_MAX UINT8_MAX
#define INT_FAST16_MIN INT64_MIN
#define INT_FAST16_MAX INT64_MAX
#define UINT_FAST16_MAX UINT64_MAX
#define INT_FAST32_MIN INT64_MIN
#define INT_FAST32_MAX INT64_MAX
#define UINT_FAST32_MAX UINT64_MAX
#define INT_FAST64_MIN INT64_MIN
#define INT_FAST64_MAX INT64_MAX
#define UINT_FAST64_MAX UINT64_MAX
#define INTMAX_MIN INT64_MIN
#define INTMAX_MAX INT64_MAX
#define UINTMAX_MAX UINT64_MAX
#define INTPTR_MIN INT64_MIN
#define INTPTR_MAX INT64_MAX
#define UINTPTR_MAX UINT64_MAX
#define PTRDIFF_MIN INT64_MIN
#define PTRDIFF_MAX INT64_MAX
#define SIZE_MAX UINT64_MAX
#define SIG_ATOMIC_MIN INT32_MIN
#define SIG_ATOMIC_MAX INT32_MAX
#define WCHAR_MIN INT32_MIN
#define WCHAR_MAX INT32_MAX
#define WINT_MIN 0U
#define WINT_MAX UINT32_MAX
#define INT8_C(x) x
#define UINT8_C(x) x
#define INT16_C(x) x
#define UINT16_C(x) x
#define INT32_C(x) x
#define UINT32_C(x) x##U
#define INT64_C(x) x##L
#define UINT64_C(x) x##UL
#define INTMAX_C(x) x##L
#define UINTMAX_C(x) x##UL
)";

constexpr std::string_view kSystemTypes = R"(
#include <endian.h>
#include <stddef.h>
typedef long ssize_t, off_t, time_t, clock_t, int64_t;
typedef int pid_t, int32_t;
typedef short int16_t;
typedef signed char int8_t;
typedef unsigned char u_char;
typedef unsigned short ushort, u_short;
typedef unsigned uint, u_int;
typedef unsigned long ulong, u_long;
)";

constexpr std::string_view kStdlib = R"(
#include <sys/types.h>
#define EXIT_SUCCESS 0
#define EXIT_FAILURE 1
#define RAND_MAX 2147483647
)";

constexpr std::string_view kStdio = R"(
#include <features.h>
#include <stddef.h>
typedef long ssize_t, off_t;
typedef struct _IO_FILE FILE;
#define EOF (-1)
#define BUFSIZ 8192
#define _IOFBF 0
#define _IOLBF 1
#define _IONBF 2
)";

constexpr std::string_view kStdbool = R"(
#define bool _Bool
#define true 1
#define false 0
#define __bool_true_false_are_defined 1
)";

constexpr std::string_view kAssert = R"(
#undef assert
#ifdef NDEBUG
#define assert(...) ((void)0)
#else
#define assert(...) __assert_that((__VA_ARGS__), #__VA_ARGS__)
#endif
#define static_assert _Static_assert
)";

constexpr std::string_view kIso646 = R"(
#define and &&
#define and_eq &=
#define bitand &
#define bitor |
#define compl ~
#define not !
#define not_eq !=
#define or ||
#define or_eq |=
#define xor ^
#define xor_eq ^=
)";

constexpr std::string_view kSysParam = R"(
#include <limits.h>
#include <sys/types.h>
#define MIN(a, b) (((a) < (b)) ? (a) : (b))
#define MAX(a, b) (((a) > (b)) ? (a) : (b))
)";

constexpr std::string_view kTime = R"(
#include <stddef.h>
typedef long time_t, clock_t;
typedef int clockid_t;
struct timespec { time_t tv_sec; long tv_nsec; };
#define CLOCKS_PER_SEC 1000000L
#define CLOCK_REALTIME 0
#define CLOCK_MONOTONIC 1
#define CLOCK_PROCESS_CPUTIME_ID 2
#define CLOCK_THREAD_CPUTIME_ID 3
#define CLOCK_MONOTONIC_RAW 4
)";

constexpr std::string_view kTimeval = R"(
typedef long suseconds_t;
struct timeval { long tv_sec; suseconds_t tv_usec; };
struct timezone { int tz_minuteswest, tz_dsttime; };
)";

constexpr std::string_view kOpenacc = R"(
#include <features.h>
#include <stddef.h>
typedef enum {
  acc_device_none, acc_device_default, acc_device_host, acc_device_not_host = 4,
  acc_device_nvidia, acc_device_radeon = 8
} acc_device_t;
)";

// It includes what the real one does.
constexpr std::string_view kPrimitives = R"(
#include <stdbool.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#define PERFPORT_PRIMITIVES_H
enum { PP_OPERATOR_SUM = 1, PP_OPERATOR_PRODUCT, PP_OPERATOR_MIN, PP_OPERATOR_MAX,
       PP_OPERATOR_BIT_AND, PP_OPERATOR_BIT_OR, PP_OPERATOR_BIT_XOR };
)";

struct Header {
  std::string_view names;
  std::string_view text;
};

constexpr Header kHeaders[] = {
    {"stddef.h", kStddef},
    {"math.h", kMath},
    {"endian.h", kEndian},
    {"features.h", "#define __WORDSIZE 64"},
    {"limits.h", kLimits},
    {"stdint.h", kStdint},
    {"sys/types.h", kSystemTypes},
    {"stdlib.h", kStdlib},
    {"stdio.h", kStdio},
    {"stdbool.h", kStdbool},
    {"iso646.h", kIso646},
    {"sys/param.h", kSysParam},
    {"time.h", kTime},
    {"sys/time.h sys/resource.h sys/select.h", "#include <time.h>\n#include <bits/timeval.h>"},
    {"bits/timeval.h", kTimeval},
    {"openacc.h", kOpenacc},
    {"perfport/primitives.h", kPrimitives},
    {"complex.h", "#define complex _Complex"},
    {"stdalign.h", "#define alignas _Alignas\n#define alignof _Alignof"},
    {"stdnoreturn.h", "#define noreturn _Noreturn"},
    {"stdarg.h", "typedef struct __va_list va_list;"},
    {"omp.h", "typedef struct __omp_lock omp_lock_t, omp_nest_lock_t;"},
    {"unistd.h fcntl.h sys/mman.h sys/stat.h sys/wait.h pthread.h sched.h",
     "#include <sys/types.h>"},
    {"string.h strings.h memory.h malloc.h alloca.h locale.h wchar.h",
     "#include <features.h>\n#include <stddef.h>"},
    {"ctype.h errno.h fenv.h getopt.h libgen.h setjmp.h signal.h stdatomic.h threads.h wctype.h "
     "dirent.h dlfcn.h err.h poll.h pwd.h regex.h semaphore.h syslog.h termios.h uchar.h "
     "sys/file.h sys/ioctl.h sys/syscall.h sys/sysinfo.h "
     "sys/times.h sys/timeb.h sys/utsname.h",
     "#include <features.h>"},
};

std::string type_generic_macros() {
  std::string text = "#include <math.h>\n";
  for (const MathFunction& function : math_functions()) {
    if (function.result == Type::F64) {
      text += cat("#define ", function.name, "(...) __generic_", function.name, "(__VA_ARGS__)\n");
    }
  }
  return text + "#define nearbyint(x) rint(x)\n#define scalbn(x, n) ldexp(x, n)\n";
}

std::string integer_format_macros() {
  constexpr std::pair<std::string_view, std::string_view> kLengths[] = {
      {"8", ""}, {"16", ""}, {"32", ""}, {"64", "l"}, {"MAX", "l"}, {"PTR", "l"}};
  std::string text = "#include <stdint.h>\n";
  for (const auto& [width, length] : kLengths) {
    for (const char letter : std::string_view("diouxX")) {
      text += cat("#define PRI", letter, width, " \"", length, letter, "\"\n");
    }
  }
  return text;
}

// The type is refused, but code may ask about it.
std::string long_double_macros() {
  using Limits = std::numeric_limits<long double>;
  return cat("#define LDBL_MANT_DIG ", Limits::digits, "\n#define LDBL_DIG ", Limits::digits10,
             "\n#define LDBL_MAX_EXP ", Limits::max_exponent, "\n#define DECIMAL_DIG ",
             Limits::max_digits10, '\n');
}

}  // namespace

std::string predefined_macros() {
  return cat(kPredefined,
             std::numeric_limits<char>::is_signed ? "" : "#define __CHAR_UNSIGNED__ 1\n");
}

std::optional<std::string> standard_header(std::string_view name) {
  if (name == "assert.h") {  // The one header that is meant to be read again.
    return std::string(kAssert);
  }
  if (name == "float.h") {
    return cat("#pragma once\n", kFloat, long_double_macros());
  }
  if (name == "inttypes.h") {
    return "#pragma once\n" + integer_format_macros();
  }
  if (name == "tgmath.h") {
    return "#pragma once\n" + type_generic_macros();
  }
  for (const Header& header : kHeaders) {
    if (is_among(name, header.names)) {
      return cat("#pragma once\n", header.text);
    }
  }
  return std::nullopt;
}

}  // namespace pp::compiler::frontend

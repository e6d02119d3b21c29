/* Follows a file of cases in what gcc compiles, and lets gcc itself resolve the types. */
#include <perfport/compiler.h>

/* clang-format off */
#define ORACLE_TYPE(T) _Generic((T*)0,                                            \
    void*: PP_TYPE_VOID, _Bool*: PP_TYPE_BOOL,                                    \
    char*: (char)-1 < 0 ? PP_TYPE_I8 : PP_TYPE_U8,                                \
    signed char*: PP_TYPE_I8, unsigned char*: PP_TYPE_U8,                         \
    short*: PP_TYPE_I16, unsigned short*: PP_TYPE_U16,                            \
    int*: PP_TYPE_I32, unsigned*: PP_TYPE_U32,                                    \
    long*: PP_TYPE_I64, unsigned long*: PP_TYPE_U64,                              \
    long long*: PP_TYPE_I64, unsigned long long*: PP_TYPE_U64,                    \
    float*: PP_TYPE_F32, double*: PP_TYPE_F64)

/* The member of a pp_scalar that holds a T. */
#define ORACLE_SCALAR(T, s) _Generic((T)0, float: (s).f, double: (s).f, default: (s).i)
/* clang-format on */

/* Follows a file of cases in what gcc compiles, and lets gcc itself resolve the types. */
#include <perfport/compiler.h>

/* clang-format off */
/* A struct's type is -1 less its place in oracle_records; the trampolines define ORACLE_RECORD. */
#define ORACLE_TYPE(T) _Generic((T*)0,                                            \
    void*: PP_TYPE_VOID, _Bool*: PP_TYPE_BOOL,                                    \
    char*: (char)-1 < 0 ? PP_TYPE_I8 : PP_TYPE_U8,                                \
    signed char*: PP_TYPE_I8, unsigned char*: PP_TYPE_U8,                         \
    short*: PP_TYPE_I16, unsigned short*: PP_TYPE_U16,                            \
    int*: PP_TYPE_I32, unsigned*: PP_TYPE_U32,                                    \
    long*: PP_TYPE_I64, unsigned long*: PP_TYPE_U64,                              \
    long long*: PP_TYPE_I64, unsigned long long*: PP_TYPE_U64,                    \
    float*: PP_TYPE_F32, double*: PP_TYPE_F64, default: ORACLE_RECORD(T))
#define ORACLE_IS __builtin_types_compatible_p

/* The member of a pp_scalar that holds a T. */
#define ORACLE_SCALAR(T, s) _Generic((T){0}, float: (s).f, double: (s).f, default: (s).i)

#define ORACLE_IS_STRUCT(x) (__builtin_classify_type(x) == 12)
#define ORACLE_DECAYS(x) (__builtin_classify_type(x) == 5)
#define ORACLE_BARE(x) __typeof__(((void)0, x))

/* An argument that is not an array. */
#define ORACLE_VALUE(T, v) __builtin_choose_expr(ORACLE_IS_STRUCT(*(T*)0),        \
    *(T*)(v).as.host.data, ORACLE_SCALAR(T, (v).as.scalar))

/* Names the type of an element of x, which has at most five dimensions. */
#define ORACLE_PEEL(x) __typeof__(*__builtin_choose_expr(ORACLE_DECAYS(x), x, &(x)))
#define ORACLE_ELEMENT(name, x)                                                   \
    typedef ORACLE_PEEL(x) name##_1;                                              \
    typedef ORACLE_PEEL(*(name##_1*)0) name##_2;                                  \
    typedef ORACLE_PEEL(*(name##_2*)0) name##_3;                                  \
    typedef ORACLE_PEEL(*(name##_3*)0) name##_4;                                  \
    typedef ORACLE_PEEL(*(name##_4*)0) name##_5;                                  \
    typedef ORACLE_BARE(*(name##_5*)0) name

/* As Described in oracle.cpp. */
typedef struct oracle_described {
  const char* name;
  int type, is_array, is_pointer;
  size_t size;
  const void* address; /* for a member, its offset; for a struct, its members */
} oracle_described;

#define ORACLE_DESCRIBE(name, T, x, address)                                      \
    {name, ORACLE_TYPE(T), ORACLE_DECAYS(x),                                      \
     ORACLE_DECAYS(x) && ORACLE_IS(__typeof__(x), ORACLE_BARE(x)), sizeof(x), address}
/* clang-format on */

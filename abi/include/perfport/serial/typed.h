/* Turns the typed arguments of primitives.h into those of elements.h, so that the compiler checks
 * them. C picks a function by _Generic, and C++ by overloading. */
#ifndef PERFPORT_SERIAL_TYPED_H
#define PERFPORT_SERIAL_TYPED_H

#include <perfport/serial/elements.h>

/* NOLINTBEGIN(modernize-use-nullptr): it is C too */

#ifdef __cplusplus
#define PP_SERIAL_NAME(what, type) pp_serial_##what
#define PP_SERIAL_PICK(what, array) pp_serial_##what
#define PP_SERIAL_PICK_FLAGS(array) pp_serial_input
#define PP_SERIAL_PICK_OPERATOR(array, op) pp_serial_op
#define PP_SERIAL_KNOWN_OPERATOR pp_serial_op
#else
/* clang-format off */
#define PP_SERIAL_NAME(what, type) pp_serial_##what##_##type
#define PP_SERIAL_CASES(what)                                                         \
  int: pp_serial_##what##_int, unsigned: pp_serial_##what##_uint,                     \
  long: pp_serial_##what##_long, unsigned long: pp_serial_##what##_ulong,             \
  long long: pp_serial_##what##_llong, unsigned long long: pp_serial_##what##_ullong, \
  float: pp_serial_##what##_float, double: pp_serial_##what##_double
#define PP_SERIAL_PICK(what, array) _Generic(*(array), PP_SERIAL_CASES(what))
#define PP_SERIAL_PICK_FLAGS(array)                                                    \
  _Generic(*(array), PP_SERIAL_CASES(input), bool: pp_serial_input_flag,               \
           char: pp_serial_input_char, signed char: pp_serial_input_schar,             \
           unsigned char: pp_serial_input_uchar)
#define PP_SERIAL_PICK_OPERATOR(array, chosen) \
  _Generic((chosen), int: pp_serial_known_op, default: PP_SERIAL_PICK(op, array))
#define PP_SERIAL_KNOWN_OPERATOR pp_serial_known_op
/* clang-format on */
#endif

/* Each converts `x` for the elements of `array`, which is not evaluated. */
#define PP_SERIAL_LIKE(array) (1 ? NULL : (array))
#define PP_SERIAL_AS(what, array, x) PP_SERIAL_PICK(what, array)(PP_SERIAL_LIKE(array), x)
#define PP_SERIAL_IN(array, x) PP_SERIAL_AS(input, array, x)
#define PP_SERIAL_OUT(array, x) PP_SERIAL_AS(output, array, x)
#define PP_SERIAL_VALUE(array, x) PP_SERIAL_AS(widen, array, x)
#define PP_SERIAL_RESULT(array, x) PP_SERIAL_AS(result, array, x)
#define PP_SERIAL_FLAGS(x) PP_SERIAL_PICK_FLAGS(x)(PP_SERIAL_LIKE(x), x)
#define PP_SERIAL_OP(array, x) PP_SERIAL_PICK_OPERATOR(array, x)(PP_SERIAL_LIKE(array), x)

static inline pp_serial_operator PP_SERIAL_KNOWN_OPERATOR(const void* like, int kind) {
  const pp_serial_operator op = {kind, NULL, NULL, NULL};
  (void)like;
  pp_serial_require(kind >= PP_OPERATOR_SUM && kind <= PP_OPERATOR_BIT_XOR,
                    "there is no such operator");
  return op;
}

/* NOLINTBEGIN(bugprone-macro-parentheses): T is a type */
#define PP_SERIAL_DEFINE_INPUT(name, T, kind)                                               \
  static inline pp_serial_array PP_SERIAL_NAME(input, name)(const T* like, const T* data) { \
    const pp_serial_array array = {(char*)(uintptr_t)data, sizeof *like, kind};             \
    (void)like;                                                                             \
    return array;                                                                           \
  }

/* Defines how to pass a function `R f parameters`, and to call it with `arguments`. */
#define PP_SERIAL_DEFINE_FUNCTION(what, name, T, R, parameters, arguments, wrap)                 \
  static inline pp_serial_value pp_serial_call_##what##_##name(                                  \
      const pp_serial_operator* op, pp_serial_value left, pp_serial_value right) {               \
    const T x = PP_SERIAL_NAME(result, name)((const T*)NULL, left);                              \
    const T y = PP_SERIAL_NAME(result, name)((const T*)NULL, right);                             \
    (void)y;                                                                                     \
    return wrap(((R(*) parameters)op->function)arguments);                                       \
  }                                                                                              \
  static inline pp_serial_operator PP_SERIAL_NAME(what, name)(const T* like, R(*f) parameters) { \
    const pp_serial_operator op = {0, pp_serial_call_##what##_##name, (void (*)(void))f, NULL};  \
    (void)like;                                                                                  \
    return op;                                                                                   \
  }

#define PP_SERIAL_DEFINE_TYPE(name, T, kind, member, wrap)                               \
  PP_SERIAL_DEFINE_INPUT(name, T, kind)                                                  \
  static inline pp_serial_array PP_SERIAL_NAME(output, name)(const T* like, T* data) {   \
    return PP_SERIAL_NAME(input, name)(like, data);                                      \
  }                                                                                      \
  static inline pp_serial_value PP_SERIAL_NAME(widen, name)(const T* like, T x) {        \
    (void)like;                                                                          \
    return wrap(x);                                                                      \
  }                                                                                      \
  static inline T PP_SERIAL_NAME(result, name)(const T* like, pp_serial_value x) {       \
    (void)like;                                                                          \
    return (T)x.member;                                                                  \
  }                                                                                      \
  PP_SERIAL_DEFINE_FUNCTION(op, name, T, T, (T, T), (x, y), wrap)                        \
  PP_SERIAL_DEFINE_FUNCTION(predicate_of_one, name, T, int, (T), (x), pp_serial_integer) \
  PP_SERIAL_DEFINE_FUNCTION(predicate_of_two, name, T, int, (T, T), (x, y), pp_serial_integer)
/* NOLINTEND(bugprone-macro-parentheses) */

PP_SERIAL_DEFINE_TYPE(int, int, PP_SERIAL_SIGNED, bits, pp_serial_integer)
PP_SERIAL_DEFINE_TYPE(long, long, PP_SERIAL_SIGNED, bits, pp_serial_integer)
PP_SERIAL_DEFINE_TYPE(llong, long long, PP_SERIAL_SIGNED, bits, pp_serial_integer)
PP_SERIAL_DEFINE_TYPE(uint, unsigned, PP_SERIAL_UNSIGNED, bits, pp_serial_integer)
PP_SERIAL_DEFINE_TYPE(ulong, unsigned long, PP_SERIAL_UNSIGNED, bits, pp_serial_integer)
PP_SERIAL_DEFINE_TYPE(ullong, unsigned long long, PP_SERIAL_UNSIGNED, bits, pp_serial_integer)
PP_SERIAL_DEFINE_TYPE(float, float, PP_SERIAL_FLOATING, real, pp_serial_real)
PP_SERIAL_DEFINE_TYPE(double, double, PP_SERIAL_FLOATING, real, pp_serial_real)
PP_SERIAL_DEFINE_INPUT(flag, bool, PP_SERIAL_UNSIGNED)
PP_SERIAL_DEFINE_INPUT(char, char, PP_SERIAL_UNSIGNED)
PP_SERIAL_DEFINE_INPUT(schar, signed char, PP_SERIAL_UNSIGNED)
PP_SERIAL_DEFINE_INPUT(uchar, unsigned char, PP_SERIAL_UNSIGNED)

/* NOLINTEND(modernize-use-nullptr) */

#endif

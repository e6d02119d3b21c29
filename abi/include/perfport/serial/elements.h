/* Arrays of any element type, and arithmetic on their elements. Programs use only primitives.h. */
#ifndef PERFPORT_SERIAL_ELEMENTS_H
#define PERFPORT_SERIAL_ELEMENTS_H

#include <perfport/operators.h>
#include <stdbool.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

/* NOLINTBEGIN(modernize-use-nullptr): it is C too */

/* Neither returns. */
#ifndef PP_SERIAL_FAIL
#define PP_SERIAL_FAIL(reason) (fprintf(stderr, "perfport/primitives.h: %s\n", reason), abort())
#define PP_SERIAL_OUT_OF_MEMORY() PP_SERIAL_FAIL("out of memory")
#endif

typedef enum pp_serial_kind {
  PP_SERIAL_SIGNED,
  PP_SERIAL_UNSIGNED,
  PP_SERIAL_FLOATING
} pp_serial_kind;

typedef struct pp_serial_array {
  char* data;
  int64_t size; /* of an element */
  pp_serial_kind kind;
} pp_serial_array;

/* An element, widened. Integers are extended to 64 bits, as their type asks. */
typedef struct pp_serial_value {
  uint64_t bits;
  double real;
} pp_serial_value;

typedef struct pp_serial_operator {
  int kind; /* PP_OPERATOR_SUM and so on, or 0 for `call` */
  pp_serial_value (*call)(const struct pp_serial_operator*, pp_serial_value, pp_serial_value);
  void (*function)(void); /* these two are for `call` */
  const void* context;
} pp_serial_operator;

static inline pp_serial_value pp_serial_integer(uint64_t bits) {
  pp_serial_value value = {bits, 0};
  return value;
}

static inline pp_serial_value pp_serial_real(double real) {
  pp_serial_value value = {0, real};
  return value;
}

static inline bool pp_serial_is_zero(pp_serial_value x) {
  return x.bits == 0 && x.real == 0;
}

static inline bool pp_serial_is_nan(pp_serial_value x) {
  return x.real != x.real;
}

static inline bool pp_serial_equal(pp_serial_value x, pp_serial_value y) {
  return x.bits == y.bits && x.real == y.real;
}

static inline bool pp_serial_less(pp_serial_array type, pp_serial_value x, pp_serial_value y) {
  return type.kind == PP_SERIAL_FLOATING ? x.real < y.real
         : type.kind == PP_SERIAL_SIGNED ? (int64_t)x.bits < (int64_t)y.bits
                                         : x.bits < y.bits;
}

/* Wraps or rounds. A sum, product or quotient of floats that is rounded to double and then to float
 * is the same as one rounded once. */
static inline pp_serial_value pp_serial_narrow(pp_serial_array type, pp_serial_value x) {
  if (type.size == 4) {
    x.bits = type.kind == PP_SERIAL_SIGNED ? (uint64_t)(int32_t)x.bits : (uint32_t)x.bits;
    x.real = (float)x.real;
  }
  return x;
}

static inline pp_serial_value pp_serial_get(pp_serial_array array, int64_t i) {
  const char* at = array.data + i * array.size;
  pp_serial_value x = {0, 0};
  if (array.size == 1) {
    x.bits = (unsigned char)*at;
  } else if (array.size == 8 && array.kind == PP_SERIAL_FLOATING) {
    memcpy(&x.real, at, 8);
  } else if (array.size == 8) {
    memcpy(&x.bits, at, 8);
  } else if (array.kind == PP_SERIAL_FLOATING) {
    float single;
    memcpy(&single, at, 4);
    x.real = single;
  } else {
    uint32_t word;
    memcpy(&word, at, 4);
    x = pp_serial_narrow(array, pp_serial_integer(word));
  }
  return x;
}

static inline void pp_serial_set(pp_serial_array array, int64_t i, pp_serial_value x) {
  char* at = array.data + i * array.size;
  if (array.size == 8 && array.kind == PP_SERIAL_FLOATING) {
    memcpy(at, &x.real, 8);
  } else if (array.size == 8) {
    memcpy(at, &x.bits, 8);
  } else if (array.kind == PP_SERIAL_FLOATING) {
    const float single = (float)x.real;
    memcpy(at, &single, 4);
  } else {
    const uint32_t word = (uint32_t)x.bits;
    memcpy(at, &word, 4);
  }
}

/* to[i] = from[j], bit for bit. */
static inline void pp_serial_copy(pp_serial_array to, int64_t i, pp_serial_array from, int64_t j) {
  if (to.size == 4) {
    memmove(to.data + i * 4, from.data + j * 4, 4);
  } else {
    memmove(to.data + i * 8, from.data + j * 8, 8);
  }
}

static inline pp_serial_value pp_serial_add(pp_serial_array type, pp_serial_value x,
                                            pp_serial_value y) {
  const pp_serial_value sum = {x.bits + y.bits, x.real + y.real};
  return pp_serial_narrow(type, sum);
}

static inline pp_serial_value pp_serial_multiply(pp_serial_array type, pp_serial_value x,
                                                 pp_serial_value y) {
  const pp_serial_value product = {x.bits * y.bits, x.real * y.real};
  return pp_serial_narrow(type, product);
}

/* Whether `y` takes the place of `x` as the least, or the greatest, so far. */
static inline bool pp_serial_beats(pp_serial_array type, int op, pp_serial_value x,
                                   pp_serial_value y) {
  if (pp_serial_is_nan(x) || pp_serial_is_nan(y)) {
    return !pp_serial_is_nan(x);
  }
  return op == PP_OPERATOR_MIN ? pp_serial_less(type, y, x) : pp_serial_less(type, x, y);
}

static inline pp_serial_value pp_serial_apply(pp_serial_array type, const pp_serial_operator* op,
                                              pp_serial_value x, pp_serial_value y) {
  switch (op->kind) {
  case PP_OPERATOR_SUM:
    return pp_serial_add(type, x, y);
  case PP_OPERATOR_PRODUCT:
    return pp_serial_multiply(type, x, y);
  case PP_OPERATOR_MIN:
  case PP_OPERATOR_MAX:
    return pp_serial_beats(type, op->kind, x, y) ? y : x;
  case PP_OPERATOR_BIT_AND:
    return pp_serial_integer(x.bits & y.bits);
  case PP_OPERATOR_BIT_OR:
    return pp_serial_integer(x.bits | y.bits);
  case PP_OPERATOR_BIT_XOR:
    return pp_serial_integer(x.bits ^ y.bits);
  default:
    return op->call(op, x, y);
  }
}

static inline void pp_serial_require(bool condition, const char* reason) {
  if (!condition) {
    PP_SERIAL_FAIL(reason);
  }
}

static inline int64_t pp_serial_index(pp_serial_array indices, int64_t i, int64_t limit) {
  const int64_t index = (int64_t)pp_serial_get(indices, i).bits;
  pp_serial_require(indices.kind != PP_SERIAL_FLOATING, "indices must be integers");
  pp_serial_require(index >= 0 && index < limit, "an index is out of range");
  return index;
}

static inline void* pp_serial_allocate(int64_t n, int64_t size) {
  void* memory = calloc(n > 0 ? (size_t)n : 1, (size_t)size);
  if (!memory) {
    PP_SERIAL_OUT_OF_MEMORY();
  }
  return memory;
}

/* If the `n` elements of an input overlap the `m` of an output, points the input at a copy of them.
 * Returns what to free afterwards. */
static inline void* pp_serial_protect(int64_t n, pp_serial_array* input, int64_t m,
                                      pp_serial_array output) {
  const uintptr_t from = (uintptr_t)input->data;
  const uintptr_t to = (uintptr_t)output.data;
  if (n <= 0 || m <= 0 || from + (uintptr_t)(n * input->size) <= to ||
      to + (uintptr_t)(m * output.size) <= from) {
    return NULL;
  }
  void* copy = pp_serial_allocate(n, input->size);
  input->data = (char*)memcpy(copy, input->data, (size_t)(n * input->size));
  return copy;
}

/* NOLINTEND(modernize-use-nullptr) */

#endif

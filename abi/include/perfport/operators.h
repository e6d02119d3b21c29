/* The operators of algorithms.h and primitives.h. */
#ifndef PERFPORT_OPERATORS_H
#define PERFPORT_OPERATORS_H

#include <stdint.h>

typedef int32_t pp_operator_kind;
enum {
  PP_OPERATOR_SUM = 1,
  PP_OPERATOR_PRODUCT = 2,
  PP_OPERATOR_MIN = 3, /* a NaN wins in both; of -0.0 and 0.0, either may */
  PP_OPERATOR_MAX = 4,
  PP_OPERATOR_BIT_AND = 5, /* of integers, as are the next two */
  PP_OPERATOR_BIT_OR = 6,
  PP_OPERATOR_BIT_XOR = 7,
  PP_OPERATOR_FUNCTION = 8 /* see pp_operator. A kernel file gives the function's name instead */
};

#endif

/* The built-in headers, against the host's own. */
#include <float.h>
#include <limits.h>
#include <math.h>
#include <stdint.h>
#include <stdlib.h>

#define LIMITS(X) \
  X(INT_LEAST8_MIN) X(INT_LEAST16_MAX) X(UINT_LEAST32_MAX) X(INT_LEAST64_MIN) X(INT_FAST8_MAX) \
  X(INT_FAST16_MAX) X(INT_FAST32_MIN) X(UINT_FAST32_MAX) X(UINT_FAST64_MAX) X(SIZE_MAX) \
  X(SIG_ATOMIC_MAX) X(WINT_MAX) X(MB_LEN_MAX) X(FLT_DECIMAL_DIG) X(DBL_DECIMAL_DIG) \
  X(FLT_HAS_SUBNORM) X(FLT_ROUNDS) X(LDBL_MANT_DIG) X(LDBL_DIG) X(LDBL_MAX_EXP) X(DECIMAL_DIG) \
  X(__INT_MAX__) X(__LONG_MAX__) X(__SIZE_MAX__) X(__SIZEOF_SIZE_T__) X(__SIZEOF_LONG_LONG__) \
  X(__WORDSIZE) X(_LP64) X(__STDC_IEC_559__) X(__FINITE_MATH_ONLY__) X(SSIZE_MAX) X(PATH_MAX) \
  X(BYTE_ORDER) X(BIG_ENDIAN) X(LITTLE_ENDIAN) X(__BYTE_ORDER) X(__BIG_ENDIAN)

// run: values=poison:64 sizes=poison:64
void limits(unsigned long *values, int *sizes) {
  int k = 0;
#define RECORD(macro) values[k] = macro, sizes[k++] = sizeof(macro);
  LIMITS(RECORD)
}

// run: n=301 x=special:n y=special:n kinds=poison:n
void classification(int n, const float *x, const double *y, int *kinds) {
#if defined isnan && defined isinf && defined isfinite && defined signbit && defined fpclassify
  #pragma omp parallel for
  for (int i = 0; i < n; i++)
    kinds[i] = fpclassify(x[i]) + 8 * (fpclassify(y[i]) == FP_SUBNORMAL) + 16 * fpclassify(y[i]) +
               128 * isgreater(x[i], y[i]) + 256 * islessequal(x[i], y[i]) +
               512 * isunordered(x[i], y[i]);
#endif
}

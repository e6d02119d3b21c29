/* Serial products of matrices. Programs use only primitives.h. */
#ifndef PERFPORT_SERIAL_ALGEBRA_H
#define PERFPORT_SERIAL_ALGEBRA_H

#include <perfport/serial/elements.h>

typedef struct pp_serial_matrix {
  pp_serial_array elements;
  int64_t row_stride;
  int64_t column_stride;
} pp_serial_matrix;

static inline pp_serial_matrix pp_serial_matrix_of(pp_serial_array elements, int64_t row_stride,
                                                   int64_t column_stride) {
  const pp_serial_matrix matrix = {elements, row_stride, column_stride};
  return matrix;
}

static inline int64_t pp_serial_place(pp_serial_matrix a, int64_t i, int64_t j) {
  return i * a.row_stride + j * a.column_stride;
}

/* How many elements lie from the first to the last. */
static inline int64_t pp_serial_span(pp_serial_matrix a, int64_t rows, int64_t columns) {
  if (rows <= 0 || columns <= 0) {
    return 0;
  }
  pp_serial_require(a.row_stride >= 0 && a.column_stride >= 0, "a stride is negative");
  return pp_serial_place(a, rows - 1, columns - 1) + 1;
}

/* y[i] = alpha sum + beta y[i]. The first part is left out if the product has no terms, and the
 * second if beta is zero. */
static inline void pp_serial_update(bool has_terms, pp_serial_value alpha, pp_serial_value sum,
                                    pp_serial_value beta, pp_serial_array y, int64_t i) {
  pp_serial_value x = has_terms ? pp_serial_multiply(y, alpha, sum) : sum;
  if (!pp_serial_is_zero(beta)) {
    const pp_serial_value scaled = pp_serial_multiply(y, beta, pp_serial_get(y, i));
    x = has_terms ? pp_serial_add(y, x, scaled) : scaled;
  }
  pp_serial_set(y, i, x);
}

static inline void pp_serial_gemm(int64_t rows, int64_t columns, int64_t depth,
                                  pp_serial_value alpha, pp_serial_matrix a, pp_serial_matrix b,
                                  pp_serial_value beta, pp_serial_matrix c) {
  const pp_serial_array y = c.elements;
  const int64_t terms = pp_serial_is_zero(alpha) ? 0 : depth;
  const int64_t span = pp_serial_span(c, rows, columns);
  void* a_copy = pp_serial_protect(pp_serial_span(a, rows, terms), &a.elements, span, y);
  void* b_copy = pp_serial_protect(pp_serial_span(b, terms, columns), &b.elements, span, y);
  for (int64_t i = 0; i < rows; i++) {
    for (int64_t j = 0; j < columns; j++) {
      pp_serial_value sum = {0, 0};
      for (int64_t k = 0; k < terms; k++) {
        const pp_serial_value left = pp_serial_get(a.elements, pp_serial_place(a, i, k));
        const pp_serial_value right = pp_serial_get(b.elements, pp_serial_place(b, k, j));
        sum = pp_serial_add(y, sum, pp_serial_multiply(y, left, right));
      }
      pp_serial_update(terms > 0, alpha, sum, beta, y, pp_serial_place(c, i, j));
    }
  }
  free(a_copy);
  free(b_copy);
}

static inline void pp_serial_packed_gemm(int64_t rows, int64_t columns, int64_t depth,
                                         pp_serial_value alpha, pp_serial_array a,
                                         pp_serial_array b, pp_serial_value beta,
                                         pp_serial_array c) {
  pp_serial_gemm(rows, columns, depth, alpha, pp_serial_matrix_of(a, depth, 1),
                 pp_serial_matrix_of(b, columns, 1), beta, pp_serial_matrix_of(c, columns, 1));
}

static inline void pp_serial_spmv(int64_t rows, int64_t columns, int64_t entries,
                                  pp_serial_value alpha, pp_serial_array offsets,
                                  pp_serial_array indices, pp_serial_array values,
                                  pp_serial_array x, pp_serial_value beta, pp_serial_array y) {
  const int64_t limit = entries > 0 ? entries + 1 : 1;
  const int64_t rows_read = pp_serial_is_zero(alpha) ? 0 : rows;
  void* copies[4];
  copies[0] = pp_serial_protect(rows + 1, &offsets, rows_read, y);
  copies[1] = pp_serial_protect(entries, &indices, rows_read, y);
  copies[2] = pp_serial_protect(entries, &values, rows_read, y);
  copies[3] = pp_serial_protect(columns, &x, rows_read, y);
  for (int64_t i = 0; i < rows; i++) {
    const int64_t begin = rows_read ? pp_serial_index(offsets, i, limit) : 0;
    const int64_t end = rows_read ? pp_serial_index(offsets, i + 1, limit) : 0;
    pp_serial_require(
        begin <= end && (i > 0 || begin == 0) && (i + 1 != rows_read || end == entries),
        "the offsets must rise from 0 to the number of entries");
    pp_serial_value sum = {0, 0};
    for (int64_t k = begin; k < end; k++) {
      const pp_serial_value factor = pp_serial_get(x, pp_serial_index(indices, k, columns));
      sum = pp_serial_add(y, sum, pp_serial_multiply(y, pp_serial_get(values, k), factor));
    }
    pp_serial_update(rows_read > 0 && entries > 0, alpha, sum, beta, y, i);
  }
  for (int k = 0; k < 4; k++) {
    free(copies[k]);
  }
}

#endif

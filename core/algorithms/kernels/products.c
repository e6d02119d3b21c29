/* Linear algebra, as loops that the compiler schedules as it does a user's.
 *
 *   READS_FACTORS   alpha is not zero, and there are terms to sum
 *   READS_OUTPUT    beta is not zero
 */
#define SCALED(element) (READS_OUTPUT ? beta * (element) : 0)
#define UPDATE(element, sum)                                    \
  (element) = !READS_FACTORS ? SCALED(element)                  \
              : READS_OUTPUT ? alpha * (sum) + SCALED(element)  \
                             : alpha * (sum)

void gemv(int64_t rows, int64_t depth, const T *a, int64_t a_row, int64_t a_column, const T *x,
          T *y, T alpha, T beta) {
#pragma omp parallel for
  for (int64_t i = 0; i < rows; i++) {
    T sum = 0;
    if (READS_FACTORS) {
#pragma omp simd reduction(+ : sum)
      for (int64_t k = 0; k < depth; k++) {
        sum += a[i * a_row + k * a_column] * x[k];
      }
    }
    UPDATE(y[i], sum);
  }
}

void gemm(int64_t rows, int64_t columns, int64_t depth, const T *a, int64_t a_row, int64_t a_column,
          const T *b, int64_t b_row, int64_t b_column, T *c, int64_t c_row, int64_t c_column,
          T alpha, T beta) {
#pragma omp parallel for collapse(2)
  for (int64_t i = 0; i < rows; i++) {
    for (int64_t j = 0; j < columns; j++) {
      T sum = 0;
      if (READS_FACTORS) {
#pragma omp simd reduction(+ : sum)
        for (int64_t k = 0; k < depth; k++) {
          sum += a[i * a_row + k * a_column] * b[k * b_row + j * b_column];
        }
      }
      UPDATE(c[i * c_row + j * c_column], sum);
    }
  }
}

static int64_t at_most(Index index, int64_t limit) {
  return CHECKED && (uint64_t)index > (uint64_t)limit ? limit : (int64_t)index;
}

/* CHECKED is not set if alpha is zero. A bad index is clamped, so that it does no harm. */
void spmv(int64_t rows, int64_t entries, int64_t extent, const Index *offsets, const Index *columns,
          const T *values, const T *x, T *y, int *fault, T alpha, T beta) {
#pragma omp parallel for
  for (int64_t i = 0; i < rows; i++) {
    T sum = 0;
    int is_bad = 0;
    if (READS_FACTORS) {
      const int64_t begin = at_most(offsets[i], entries);
      const int64_t end = at_most(offsets[i + 1], entries);
#pragma omp simd reduction(+ : sum) reduction(| : is_bad)
      for (int64_t k = begin; k < end; k++) {
        sum += values[k] * x[at_most(columns[k], extent - 1)];
        is_bad |= CHECKED && (uint64_t)columns[k] >= (uint64_t)extent;
      }
    }
    UPDATE(y[i], sum);
    if (CHECKED && (is_bad || offsets[i] > offsets[i + 1] || (i == 0 && offsets[i] != 0) ||
                    (i == rows - 1 && (uint64_t)offsets[i + 1] != (uint64_t)entries))) {
      fault[0] = 1;
    }
  }
}

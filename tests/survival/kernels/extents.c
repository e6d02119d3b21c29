/* Long loops and far offsets that need next to no memory. */
#include <stdint.h>

uint64_t sum_signed(int first, int end) {
  uint64_t sum = 0;
  #pragma omp parallel for reduction(+:sum)
  for (int i = first; i < end; i++) sum += (uint64_t)(int64_t)i;
  return sum;
}

uint64_t sum_unsigned(unsigned n) {
  uint64_t sum = 0;
  #pragma omp parallel for reduction(+:sum)
  for (unsigned i = 0; i < n; i++) sum += i;
  return sum;
}

uint64_t sum_long(int64_t n) {
  uint64_t sum = 0;
  #pragma omp parallel for reduction(+:sum)
  for (int64_t i = 0; i < n; i++) sum += i;
  return sum;
}

uint64_t sum_grid(int rows, int columns) {
  uint64_t sum = 0;
  #pragma omp parallel for collapse(2) reduction(+:sum)
  for (int i = 0; i < rows; i++)
    for (int j = 0; j < columns; j++) sum += (int64_t)i * columns + j;
  return sum;
}

void mark(int64_t first, int n, uint8_t *bytes) {
  #pragma omp parallel for
  for (int i = 0; i < n; i++) bytes[first + i] += (uint8_t)(i + 1);
}

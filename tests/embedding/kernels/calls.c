/* Built twice: by gcc as the serial oracle, and by perfport_add_kernels. */
#include <stdbool.h>

void axpy(int n, double a, const double* x, double* y) {
#pragma omp parallel for
  for (int i = 0; i < n; i++) {
    y[i] += a * x[i];
  }
}

static long long sum_of(long n, const long* values) {
  long long sum = 0;
#pragma omp parallel for reduction(+ : sum)
  for (long i = 0; i < n; i++) {
    sum += values[i];
  }
  return sum;
}

/* No directive of its own. */
long long negated_sum(long n, const long* values) {
  return -sum_of(n, values);
}

/* `a` is column-major. */
void multiply(int rows, int columns, const int* a, const int* x, int* y) {
#pragma omp parallel for
  for (int i = 0; i < rows; i++) {
    int sum = 0;
    for (int j = 0; j < columns; j++) {
      sum += a[j * rows + i] * x[j];
    }
    y[i] = sum;
  }
}

float mix_types(int n, bool flag, char letter, unsigned short small, unsigned long large,
                float scale, const char* text, const bool* keep, unsigned char* out) {
#pragma omp parallel for
  for (int i = 0; i < n; i++) {
    out[i] = (unsigned char)(keep[i] == flag ? text[i] + letter + small : (int)(large >> 56));
  }
  return scale * (float)n;
}

unsigned long largest(void) {
  return ~0UL;
}

/* Perfport refuses this, and the build goes on without it. */
int depth(int n) {
  return n == 0 ? 0 : 1 + depth(n - 1);
}

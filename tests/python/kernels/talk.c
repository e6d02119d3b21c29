#include <assert.h>
#include <stdio.h>

void greet(int n) {
  printf("hello %d\n", n);
  printf("%c", 0xc3);
  printf("%c\n", 0xa9);
  fprintf(stderr, "careful\n");
}

void insist(int n) { assert(n > 0); }

/* Says that it has begun, and then takes as long as it is told to. */
void spin(int n, long steps, int* values) {
  printf("begun\n");
  for (long t = 0; t < steps; t++) {
#pragma omp parallel for
    for (int i = 0; i < n; i++) {
      values[i] = values[i] / 2 + i;
    }
  }
}

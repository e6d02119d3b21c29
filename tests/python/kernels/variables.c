#include <stdlib.h>

int calls = 5;
static float gain = 2;
const int limit = 7;
const int primes[4] = {2, 3, 5, 7};
int table[2][3];
int* cursor;
int* scratch;
extern int outside;

float amplify(float x) {
  calls++;
  return gain * x + limit + primes[0];
}

void fill_table(int base) {
#pragma omp parallel for
  for (int i = 0; i < 2; i++) {
    for (int j = 0; j < 3; j++) {
      table[i][j] += base + 3 * i + j;
    }
  }
}

void keep(int* values, int skip) { cursor = values + skip; }

void bump_kept(int n) {
#pragma omp parallel for
  for (int i = 0; i < n; i++) {
    cursor[i] += 1;
  }
}

int with_scratch(const int* values) {
  scratch = malloc(sizeof(int));
  scratch[0] = values[0];
  const int result = scratch[0];
  free(scratch);
  return result;
}

int remember(int* values) {
  static int* previous;
  const int result = previous ? previous[0] : -1;
  previous = values;
  return result;
}

int read_outside(void) { return outside; }

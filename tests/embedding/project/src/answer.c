#include "scale.h"

int answer(int n, const int* values) {
  int sum = OFFSET;
#pragma omp parallel for reduction(+ : sum)
  for (int i = 0; i < n; i++) {
    sum += SCALE * values[i];
  }
  return sum;
}

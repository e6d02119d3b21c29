#include <stdint.h>
#include <stdio.h>

/* Composes two maps x -> a x + b, each packed as a and b. It has no symmetry to hide behind. */
uint64_t compose(uint64_t first, uint64_t second) {
  const uint32_t a = second >> 32;
  return (uint64_t)(a * (uint32_t)(first >> 32)) << 32 | (a * (uint32_t)first + (uint32_t)second);
}

/* Fails on a zero, as an identity that the library made up would be. */
int gcd(int a, int b) {
  while (a % b != 0) {
    const int rest = a % b;
    a = b;
    b = rest;
  }
  return b;
}

float rightmost(float left, float right) {
  return right;
}

int is_odd(uint32_t x) {
  return x % 2 * 256;
}

_Bool exceeds(float x, float limit) {
  return x > limit;
}

long has_many_bits(int64_t x) {
  const int masks[2] = {1, 2};
  long bits = 0;
  for (uint64_t rest = x; rest != 0; rest >>= 2) {
    for (int k = 0; k < 2; k++) {
      bits += (rest & masks[k]) != 0;
    }
  }
  return (long)(bits > 32) << 40;
}

int looks_up(int a, int b) {
  int table[4] = {a, 1, 1, 0};
  return table[b];
}

static int calls;
int counts_calls(int a, int b) {
  calls++;
  return a + b;
}

int prints(int a, int b) {
  printf("%d\n", a);
  return a + b;
}

int has_loop_directive(int a, int b) {
#pragma omp parallel for reduction(+ : a)
  for (int i = 0; i < b; i++) {
    a++;
  }
  return a;
}

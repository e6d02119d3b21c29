// Loops whose results on a correct device are not the reference's bits, each then made wrong by a
// compiler that edits the generated code.
#include <math.h>
#include <stdio.h>

// Chaotic: one rounding grows to the size of the values within a hundred steps.
// call: steps=1500 n=16 x=random:16
// prints: 24000 values agree
// edit: s/1001/1002/
// fails: differs from the reference in the loop at line 16: x[0] is
// fails: iteration i = 0 updates it
// fails: in launch 1 of this loop, where t = 0
void logistic(int steps, int n, float* x) {
  for (int t = 0; t < steps; t++) {
#pragma omp parallel for
    for (int i = 0; i < n; i++) {
      x[i] = 3.9f * (x[i] - x[i] * x[i]) + (i + 1001) * 1e-5f;
    }
  }
}

// A fused multiply-add gives the product's rounding error, where the reference has zero.
// call: n=200 x=random:200 y=zeros:200 z=zeros:200
// call: n=200 x=random:200 y=zeros:200 z=zeros:200 --fp reorder
void cancellation(int n, const double* x, double* y, double* z) {
#pragma omp parallel for
  for (int i = 0; i < n; i++) {
    y[i] = x[i] * x[i] / 1.0;
    z[i] = sin(x[i]) - x[i] + exp(x[i] * 1e-9) - 1;
  }
#pragma omp parallel for
  for (int i = 0; i < n; i++) {
    y[i] = (x[i] * x[i] - y[i]) * 1e20;
  }
}

// Like terms make a serial `float` sum drift far from a regrouped one.
// call: n=100000 x=random:100000
// call: n=2000 x=random:2000
// edit: s/1001/1002/
// fails: 'sum' is
float sums(int n, const float* x) {
  float like = 0;
  float sum = 0;
#pragma omp parallel for reduction(+ : like, sum)
  for (int i = 0; i < n; i++) {
    like += 0.1f;
    sum += i % 1001 == 0 ? 0 : x[i];
  }
  return like + sum;
}

// Rounding decides when points near the edge escape.
// call: n=24 count=zeros:24x24
// edit: s/1001/1002/
// fails: count[
void escape(int n, int* count) {
#pragma omp parallel for
  for (int i = 0; i < n * n; i++) {
    const float cx = 0.1f * (i % n) - 1.9f;
    const float cy = 0.05f * (i / n);
    float x = 0;
    float y = 0;
    int steps = 0;
    while (steps < 100 && x * x + y * y < 4) {
      const float next = x * x - y * y + cx;
      y = 2 * x * y + cy;
      x = next;
      steps++;
    }
    count[i] = steps == 100 ? -1 : steps + 1001;
  }
}

// call: n=3000 capacity=3000 x=random:3000 kept=zeros:3000
// edit: s/1001/1002/
// fails: no slot that the atomic counter hands out holds
// call: n=3000 capacity=100 x=random:3000 kept=zeros:3000
// prints: 1 value agrees with the reference, and rounding or the order of atomics leaves
int compact(int n, int capacity, const int* x, int* kept) {
  int count = 0;
#pragma omp parallel for
  for (int i = 0; i < n; i++) {
    if (x[i] > 100) {
      int slot;
#pragma omp atomic capture
      slot = count++;
      if (slot < capacity) {
        kept[slot] = i % 1001;
      }
    }
  }
  return count;
}

static long total;

// call: n=2000 a=zeros:2000 b=zeros:2000
// edit: s/1001/1002/
// fails: line 108: a[1001] is 1001, but should be 0
// edit: s/1003/1004/
// fails: line 112: 'total' is
// edit: s/1005/1006/
// fails: b[1005] is 1, but should be 0
// fails: no iteration stores it
void neighbours(int n, int* a, int* b) {
#pragma omp parallel for
  for (int i = 0; i < n; i++) {
    a[i] = i % 1001;
  }
#pragma omp parallel for reduction(+ : total)
  for (int i = 0; i < n; i++) {
    total += a[i] + i % 1003;
    if (i * 3 / 3 % 2003 < 1005) {
      b[i] = 1;
    }
  }
  printf("total %ld\n", total);
}

// Which elements are stored depends on the order in which the slots are taken.
// call: n=40 m=zeros:1600
// prints: open
int slot_in_each_row(int n, int* m) {
  int count = 0;
#pragma omp parallel for
  for (int i = 0; i < n; i++) {
    int slot;
#pragma omp atomic capture
    slot = count++;
    m[i * n + slot] = i + 1;
  }
  return count;
}

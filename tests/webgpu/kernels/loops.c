#include <math.h>

void scale(int n, float s, float *x) {
  #pragma omp parallel for
  for (int i = 0; i < n; i++) x[i] *= s;
}

void increment(int n, unsigned *x) {
  #pragma omp parallel for
  for (int i = 0; i < n; i++) x[i] += 1;
}

void stir(int n, const int *trips, unsigned *x) {
  #pragma omp parallel for
  for (int i = 0; i < n; i++)
    for (int k = 0; k < trips[i]; k++) x[i] = (x[i] ^ x[i] >> 15) * 69069 + 1;
}

void log_gamma(int n, float *x) {
  #pragma omp parallel for
  for (int i = 0; i < n; i++) x[i] = lgammaf(x[i]);
}

void count_wide(int n, const unsigned char *keys, long *counts) {
  #pragma omp parallel for
  for (int i = 0; i < n; i++) {
    #pragma omp atomic
    counts[keys[i]]++;
  }
}

void weigh(int n, const unsigned char *keys, float *sums, short *counts) {
  #pragma omp parallel for
  for (int i = 0; i < n; i++) {
    #pragma omp atomic
    sums[keys[i]] += i % 7;
    #pragma omp atomic
    counts[keys[i]]++;
  }
}

void add(int n, const unsigned char *a, const unsigned char *b, unsigned char *c) {
  #pragma omp parallel for
  for (int i = 0; i < n; i++) c[i] = a[i] + b[i];
}

float compensated(int n, const float *x) {
  float total = 0;
  #pragma omp parallel for reduction(+ : total)
  for (int once = 0; once < 1; once++) {
    float sum = 0, lost = 0;
    for (int i = 0; i < n; i++) {
      const float term = x[i] - lost, next = sum + term;
      lost = (next - sum) - term;
      sum = next;
    }
    total += sum;
  }
  return total;
}

void smooth(int n, int steps, int *u, int *v) {
  for (int t = 0; t < steps; t++) {
    #pragma omp parallel for
    for (int i = 1; i < n - 1; i++)
      for (int j = 1; j < n - 1; j++)
        v[i*n + j] = (u[(i-1)*n + j] + u[(i+1)*n + j] + u[i*n + j-1] + u[i*n + j+1]) / 4;
    int *w = u; u = v; v = w;
  }
}

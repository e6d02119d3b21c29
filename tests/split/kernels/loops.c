/* Loops that a team shares in different ways. */
#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

/* Fixed edges, and arrays that change places. */
void heat(int n, int m, int steps, float* a, float* b) {
  for (int t = 0; t < steps; t++) {
#pragma omp parallel for
    for (int i = 1; i < n - 1; i++)
      for (int j = 1; j < m - 1; j++)
        b[i * m + j] = 0.2f * (a[i * m + j] + a[(i - 1) * m + j] + a[(i + 1) * m + j] +
                               a[i * m + j - 1] + a[i * m + j + 1]);
    float* swap = a;
    a = b;
    b = swap;
  }
}

/* A source that changes from step to step keeps them from fusing. */
void driven(int n, int m, int steps, float *a, float *b) {
  for (int t = 0; t < steps; t++) {
    const float source = t;
#pragma omp parallel for
    for (int i = 1; i < n - 1; i++)
      for (int j = 1; j < m - 1; j++)
        b[i * m + j] = source + 0.25f * (a[(i - 1) * m + j] + a[(i + 1) * m + j] +
                                         a[i * m + j - 1] + a[i * m + j + 1]);
    float *swap = a;
    a = b;
    b = swap;
  }
}

/* Rows of m cells that lie `pitch` apart, and go round in both directions. */
void torus(int n, int m, int pitch, int steps, double* a, double* b) {
  for (int t = 0; t < steps; t++) {
#pragma omp parallel for
    for (int i = 0; i < n; i++)
      for (int j = 0; j < m; j++)
        b[i * pitch + j] = 0.25 * (a[(i + n - 1) % n * pitch + j] + a[(i + 1) % n * pitch + j] +
                                   a[i * pitch + (j + m - 1) % m] + a[i * pitch + (j + 1) % m]);
    double* swap = a;
    a = b;
    b = swap;
  }
}

/* A reduction ends the loop, and the host prints, allocates and reads an element meanwhile. */
int relax(int n, int m, int most, double tolerance, double* u) {
  double* next = malloc(sizeof(double) * n * m);
  memcpy(next, u, sizeof(double) * n * m);
  int steps = 0;
  double change = 1;
  printf("start\n");
  while (change > tolerance && steps < most) {
    change = 0;
#pragma omp parallel for reduction(max : change)
    for (int i = 1; i < n - 1; i++)
      for (int j = 1; j < m - 1; j++) {
        next[i * m + j] =
            0.25 * (u[(i - 1) * m + j] + u[(i + 1) * m + j] + u[i * m + j - 1] + u[i * m + j + 1]);
        change = fmax(change, fabs(next[i * m + j] - u[i * m + j]));
      }
    memcpy(u, next, sizeof(double) * n * m);
    u[m + 1] = 0.5 * u[(n - 2) * m + 1];
    if (++steps % 10 == 0)
      printf("%d %a\n", steps, change);
  }
  free(next);
  return steps;
}

/* Each colour reads the other's cells, which lie among those that it writes. */
void red_black(int n, int m, int steps, float* u) {
  for (int t = 0; t < 2 * steps; t++) {
    const int colour = t % 2;
#pragma omp parallel for
    for (int i = 1; i < n - 1; i++)
      for (int j = 1 + (i + colour) % 2; j < m - 1; j += 2)
        u[i * m + j] =
            0.25f * (u[(i - 1) * m + j] + u[(i + 1) * m + j] + u[i * m + j - 1] + u[i * m + j + 1]);
  }
}

/* One loop runs backwards, and the other reads from the far end. */
void ring(int n, int steps, int* a, int* b) {
  for (int t = 0; t < steps; t++) {
#pragma omp parallel for
    for (int i = n - 1; i >= 0; i--)
      b[i] = (a[(i + n - 1) % n] + 3 * a[(i + 1) % n] + t) % 1000;
#pragma omp parallel for
    for (int i = 0; i < n; i++)
      a[i] = b[n - 1 - i];
  }
}

/* Every member needs all of the vector that the others have just written. */
void power(int n, int steps, const float* matrix, float* x, float* y) {
  for (int t = 0; t < steps; t++) {
#pragma omp parallel for
    for (int i = 0; i < n; i++) {
      float sum = 0;
      for (int j = 0; j < n; j++)
        sum += matrix[i * n + j] * x[j];
      y[i] = sum;
    }
#pragma omp parallel for
    for (int i = 0; i < n; i++)
      x[i] = y[i] / n;
  }
}

long reductions(int n, const int* x) {
  long sum = 7;
  int least = 1000, bits = 0, last = -1;
#pragma omp parallel for reduction(+ : sum) reduction(min : least) reduction(^ : bits) \
    lastprivate(conditional : last)
  for (int i = 0; i < n; i++) {
    sum += x[i];
    if (x[i] + i < least)
      least = x[i] + i;
    bits ^= x[i] * i;
    if (x[i] > 200)
      last = i;
  }
  return ((sum * 1000 + least) * 1000 + bits % 1000) * 100000 + last;
}

long wide(long half) {
  long above = 0;
#pragma omp parallel for reduction(+ : above)
  for (long i = -half; i < half; i += half / 1000) above += i > 0;
  return above;
}

/* One array, whose copy comes from malloc. */
void copy_back(int n, int m, int steps, float *u) {
  float *v = malloc(sizeof(float) * n * m);
  memcpy(v, u, sizeof(float) * n * m);
  for (int t = 0; t < steps; t++) {
    heat(n, m, 1, u, v);
    memcpy(u, v, sizeof(float) * n * m);
  }
  free(v);
}

/* Wraps around on one side only, and far from the end. */
void rotate(int n, int by, int steps, float *a, float *b) {
  for (int t = 0; t < steps; t++) {
#pragma omp parallel for
    for (int i = 0; i < n; i++) b[i] = a[(i + by) % n] + 1;
    float *swap = a;
    a = b;
    b = swap;
  }
}

float dot(int n, const float* x, const float* y) {
  float sum = 0;
#pragma omp parallel for reduction(+ : sum)
  for (int i = 0; i < n; i++)
    sum += x[i] * y[i];
  return sum;
}

/* Between loops that can be split come three that cannot. */
void mixed(int n, int* a, int* turned, int* counts) {
#pragma omp parallel for
  for (int i = 0; i < n * n; i++)
    a[i] = (a[i] + i) % 16;
#pragma omp parallel for
  for (int i = 0; i < n; i++)
    for (int j = 0; j < n; j++)
      turned[j * n + i] = a[i * n + j];
#pragma omp parallel for reduction(+ : counts[:16])
  for (int i = 0; i < n * n; i++)
    counts[turned[i] & 15]++;
  for (int i = 1; i < n * n; i++)
    turned[i] += turned[i - 1];
#pragma omp parallel for
  for (int i = 0; i < n * n; i++)
    a[i] += turned[i] + counts[i & 15];
}

float history[5000];
int calls;

/* Variables, a local array and two time loops. */
double phases(int n, int steps, float* u) {
  float weights[3] = {0.25f, 0.5f, 0.25f};
  float *spare = calloc(n, sizeof(float)), *from = u, *to = spare;
  double clock = 0;
  calls++;
  for (int phase = 0; phase < 2; phase++)
    weights[phase] += 0.001f * calls;
  if (n > 2) {
    for (int t = 0; t < steps; t++) {
#pragma omp parallel for
      for (int i = 1; i < n - 1; i++)
        to[i] = weights[0] * from[i - 1] + weights[1] * from[i] + weights[2] * from[i + 1];
      float* swap = from;
      from = to;
      to = swap;
      history[t % 5000] = from[n / 2];
      clock += 0.1;
    }
  }
  for (int t = 0; t < steps / 2; t++) {
#pragma omp parallel for
    for (int i = 0; i < n; i++)
      u[i] = 0.5f * from[i] + history[t % 5000];
  }
  free(spare);
  return clock + calls;
}

/* Each step overwrites what is read after the loop, and the loop surely takes one. */
float four_steps(int n, float* a, float* b) {
  float last = -1;
  float* newest = a;
  for (int t = 0; t < 4; t++) {
    newest = t % 2 ? b : a;
#pragma omp parallel for
    for (int i = 0; i < n; i++)
      newest[i] += t;
    last = newest[0];
  }
  return last + newest[1];
}

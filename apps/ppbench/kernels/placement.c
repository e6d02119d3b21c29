/* The kernels of the placement matrix. Each has a time loop, so steps = 1 is a single launch. Most
 * add to their output, so that a lost or repeated step shows in the result. */
#include <math.h>

void triad(long n, int steps, const float* x, const float* y, float* out) {
  for (int t = 0; t < steps; t++) {
    const float weight = 1.0f / (t + 1);
#pragma omp parallel for
    for (long i = 0; i < n; i++) {
      out[i] = x[i] + weight * y[i];
    }
  }
}

void axpy(long n, int steps, double a, const double* x, double* y) {
  for (int t = 0; t < steps; t++) {
#pragma omp parallel for
    for (long i = 0; i < n; i++) {
      y[i] += a * x[i];
    }
  }
}

void laplace(long n, int steps, const float* u, float* out) {
  for (int t = 0; t < steps; t++) {
#pragma omp parallel for collapse(2)
    for (long i = 1; i < n - 1; i++) {
      for (long j = 1; j < n - 1; j++) {
        const long at = i * n + j;
        out[at] += u[at - n] + u[at + n] + u[at - 1] + u[at + 1] - 4 * u[at];
      }
    }
  }
}

double dot(long n, int steps, const double* x, const double* y) {
  double total = 0;
  for (int t = 0; t < steps; t++) {
    double sum = 0;
#pragma omp parallel for reduction(+ : sum)
    for (long i = 0; i < n; i++) {
      sum += x[i] * y[i];
    }
    total += sum;
  }
  return total;
}

double max_norm(long n, int steps, const float* x, const float* y) {
  double total = 0;
  for (int t = 0; t < steps; t++) {
    float most = 0;
#pragma omp parallel for reduction(max : most)
    for (long i = 0; i < n; i++) {
      most = fmaxf(most, fabsf(x[i] - y[i]));
    }
    total += most;
  }
  return total;
}

void matvec(long n, int steps, const float* a, const float* x, float* y) {
  for (int t = 0; t < steps; t++) {
#pragma omp parallel for
    for (long i = 0; i < n; i++) {
      float sum = 0;
#pragma omp simd reduction(+ : sum)
      for (long j = 0; j < n; j++) {
        sum += a[i * n + j] * x[j];
      }
      y[i] += sum;
    }
  }
}

/* Seeks the fixed point of v = (v * v + x) / 4. */
void iterate(long n, int steps, int rounds, const float* x, float* out) {
  for (int t = 0; t < steps; t++) {
#pragma omp parallel for
    for (long i = 0; i < n; i++) {
      float v = 0;
      for (int k = 0; k < rounds; k++) {
        v = 0.25f * (v * v + x[i]);
      }
      out[i] += v;
    }
  }
}

/* A reaction's rate, by the modified Arrhenius equation. */
void arrhenius(long n, int steps, const double* x, double* out) {
  for (int t = 0; t < steps; t++) {
#pragma omp parallel for
    for (long i = 0; i < n; i++) {
      const double temperature = 2 + x[i];
      out[i] += exp(0.7 * log(temperature) - 1.5 / temperature) / sqrt(temperature);
    }
  }
}

void gather(long n, int steps, const int* index, const float* x, float* out) {
  for (int t = 0; t < steps; t++) {
#pragma omp parallel for
    for (long i = 0; i < n; i++) {
      out[i] += x[index[i]];
    }
  }
}

void csr(long rows, int steps, const int* start, const int* column, const double* value,
         const double* x, double* y) {
  for (int t = 0; t < steps; t++) {
#pragma omp parallel for
    for (long i = 0; i < rows; i++) {
      double sum = 0;
      for (int k = start[i]; k < start[i + 1]; k++) {
        sum += value[k] * x[column[k]];
      }
      y[i] += sum;
    }
  }
}

void histogram(long n, int steps, const unsigned char* data, int* bins) {
  for (int t = 0; t < steps; t++) {
#pragma omp parallel for reduction(+ : bins[:256])
    for (long i = 0; i < n; i++) {
      bins[data[i]]++;
    }
  }
}

/* How long a Collatz sequence takes to fall below its start: mostly a step or three, at times
 * hundreds. */
void collatz(long n, int steps, const int* start, int* out) {
  for (int t = 0; t < steps; t++) {
#pragma omp parallel for
    for (long i = 0; i < n; i++) {
      long v = start[i];
      int count = 0;
      while (v > 1 && v >= start[i]) {
        v = v % 2 == 0 ? v / 2 : 3 * v + 1;
        count++;
      }
      out[i] += count;
    }
  }
}

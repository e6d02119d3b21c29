/* Functions that show what pprun passed to them. */
#include <stdbool.h>

bool echo_bool(bool x) {
  return x;
}
unsigned char echo_u8(unsigned char x) {
  return x;
}
int echo_i32(int x) {
  return x;
}
long echo_i64(long x) {
  return x;
}
unsigned long echo_u64(unsigned long x) {
  return x;
}
float echo_f32(float x) {
  return x;
}
double echo_f64(double x) {
  return x;
}

void keep_bool(bool* a) {}
void keep_char(char* a) {}
void keep_u8(unsigned char* a) {}
void keep_u16(unsigned short* a) {}
void keep_i32(int* a) {}
void keep_u64(unsigned long* a) {}
void keep_f32(float* a) {}
void keep_f64(double* a) {}
void keep_several(double* a, double* b, double* c, float* other) {}

void increment(long n, double* a) {
#pragma omp parallel for
  for (long i = 0; i < n; i++) {
    a[i] += 1;
  }
}

void add(long n, const double* a, double* b) {
#pragma omp parallel for
  for (long i = 0; i < n; i++) {
    b[i] += a[i];
  }
}

void prefix_sum(long n, double* a) {
  for (long i = 1; i < n; i++) {
    a[i] += a[i - 1];
  }
}

typedef struct {
  long n;
  float a;
} Scalars;

__kernel void saxpy(__global const char* x_base, long x_origin, __global char* y_base,
                    long y_origin, Scalars s) {
  __global const float* x = (__global const float*)(x_base + x_origin);
  __global float* y = (__global float*)(y_base + y_origin);
  const long i = get_global_id(0);
  if (i < s.n) {
    y[i] += s.a * x[i];
  }
}

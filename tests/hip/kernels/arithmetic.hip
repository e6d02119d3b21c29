/* One operation each, to be read as instructions. */
extern "C" __global__ void root(float* x) { x[0] = sqrtf(x[1]); }
extern "C" __global__ void overloaded_root(float* x) { x[0] = sqrt(x[1]); }
extern "C" __global__ void quotient(float* x) { x[0] = x[1] / x[2]; }
extern "C" __global__ void multiply_add32(float* x) { x[0] = x[1] * x[2] + x[3]; }
extern "C" __global__ void multiply_add64(double* x) { x[0] = x[1] * x[2] + x[3]; }
extern "C" __global__ void add_atomically(float* x) { atomicAdd(x, x[threadIdx.x + 1]); }

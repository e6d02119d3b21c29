#include <thrust/binary_search.h>
#include <thrust/fill.h>
#include <thrust/gather.h>
#include <thrust/scatter.h>
#include <thrust/system/cuda/execution_policy.h>

#include "port.cuh"

using thrust::cuda::par_nosync;

extern "C" void fill_i32(int n, int* output) {
  thrust::fill_n(par_nosync, output, n, 7);
}

extern "C" void lower_bound_i32(int n, const int* sorted, const int* needles, int* indices) {
  thrust::lower_bound(par_nosync, sorted, sorted + n, needles, needles + n, indices);
}

extern "C" void gather_f32(int n, const float* input, const int* indices, float* output) {
  thrust::gather(par_nosync, indices, indices + n, input, output);
}

extern "C" void scatter_f32(int n, const float* input, const int* indices, float* output) {
  thrust::scatter(par_nosync, input, input + n, indices, output);
}

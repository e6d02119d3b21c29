// What the CUDA ports share. Each exports its program's function, which takes device pointers.
#pragma once

#include <cuda_runtime.h>

#include <algorithm>
#include <utility>

// Each array is its own allocation.
template <typename T>
using In = const T* __restrict__;
template <typename T>
using Out = T* __restrict__;

constexpr int kBlock = 256;
const dim3 kTile(32, 8);

inline unsigned blocks(long count, int block = kBlock) {
  return static_cast<unsigned>((count + block - 1) / block);
}

inline dim3 tiles(int width, int height) {
  return {blocks(width, kTile.x), blocks(height, kTile.y)};
}

// For loops that stride by the grid: at most as many blocks as the card runs at once.
inline unsigned resident_blocks(long count) {
  static const unsigned most = [] {
    int device = 0, multiprocessors = 0;
    cudaGetDevice(&device);
    cudaDeviceGetAttribute(&multiprocessors, cudaDevAttrMultiProcessorCount, device);
    return 8U * multiprocessors;
  }();
  return std::min(most, blocks(count));
}

__device__ inline int global_x() { return blockIdx.x * blockDim.x + threadIdx.x; }
__device__ inline int global_y() { return blockIdx.y * blockDim.y + threadIdx.y; }
__device__ inline int grid_size() { return gridDim.x * blockDim.x; }

// The first of every Lanes neighbouring lanes gets their sum. The whole warp must call it.
template <int Lanes>
__device__ double sum_of_lanes(double value) {
  for (int offset = Lanes / 2; offset > 0; offset /= 2) {
    value += __shfl_down_sync(0xffffffff, value, offset, Lanes);
  }
  return value;
}

// Working memory, which lasts as long as the library.
template <typename T>
T* allocate(size_t count) {
  T* memory = nullptr;
  cudaMalloc(&memory, count * sizeof(T));
  return memory;
}

// Waits for the work so far, and gives its error, if any.
extern "C" const char* port_finish() {
  cudaDeviceSynchronize();
  const cudaError_t status = cudaGetLastError();
  return status == cudaSuccess ? nullptr : cudaGetErrorString(status);
}

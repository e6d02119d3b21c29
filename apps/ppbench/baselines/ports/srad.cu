#include <cub/block/block_reduce.cuh>

#include "port.cuh"

__global__ void extract(int size, In<float> image, Out<float> J) {
  const int k = global_x();
  if (k < size) {
    J[k] = expf(image[k]);
  }
}

__global__ void moments(int size, In<float> J, Out<double> sums) {
  double sum = 0, sum2 = 0;
  for (int k = global_x(); k < size; k += grid_size()) {
    sum += J[k];
    sum2 += J[k] * J[k];
  }
  sum = cub::BlockReduce<double, kBlock>().Sum(sum);
  __syncthreads();
  sum2 = cub::BlockReduce<double, kBlock>().Sum(sum2);
  if (threadIdx.x == 0) {
    atomicAdd(&sums[0], sum);
    atomicAdd(&sums[1], sum2);
  }
}

__global__ void coefficients(int rows, int cols, float q0, In<float> J, Out<float> c, Out<float> dN,
                             Out<float> dS, Out<float> dW, Out<float> dE) {
  const int j = global_x(), i = global_y(), k = i * cols + j;
  if (i < rows && j < cols) {
    const float here = J[k];
    const float n = J[i > 0 ? k - cols : k] - here, s = J[i < rows - 1 ? k + cols : k] - here;
    const float w = J[j > 0 ? k - 1 : k] - here, e = J[j < cols - 1 ? k + 1 : k] - here;
    const float gradient2 = (n * n + s * s + w * w + e * e) / (here * here);
    const float laplacian = (n + s + w + e) / here;
    const float scale = 1.0f + 0.25f * laplacian;
    const float q = (0.5f * gradient2 - 0.0625f * laplacian * laplacian) / (scale * scale);
    dN[k] = n;
    dS[k] = s;
    dW[k] = w;
    dE[k] = e;
    c[k] = __saturatef(1.0f / (1.0f + (q - q0) / (q0 * (1.0f + q0))));
  }
}

__global__ void diffuse(int rows, int cols, float lambda, Out<float> J, In<float> c, In<float> dN,
                        In<float> dS, In<float> dW, In<float> dE) {
  const int j = global_x(), i = global_y(), k = i * cols + j;
  if (i < rows && j < cols) {
    const float south = c[i < rows - 1 ? k + cols : k], east = c[j < cols - 1 ? k + 1 : k];
    J[k] += 0.25f * lambda * (c[k] * dN[k] + south * dS[k] + c[k] * dW[k] + east * dE[k]);
  }
}

extern "C" void srad(int steps, int rows, int cols, float lambda, const float* image, float* J,
                     float* c, float* dN, float* dS, float* dW, float* dE) {
  static double* const totals = allocate<double>(2);
  const int size = rows * cols;
  extract<<<blocks(size), kBlock>>>(size, image, J);
  for (int t = 0; t < steps; t++) {
    double sums[2] = {};
    cudaMemsetAsync(totals, 0, sizeof sums);
    moments<<<resident_blocks(size), kBlock>>>(size, J, totals);
    cudaMemcpy(sums, totals, sizeof sums, cudaMemcpyDeviceToHost);
    const double mean = sums[0] / size;
    const float q0 = (sums[1] / size - mean * mean) / (mean * mean);
    coefficients<<<tiles(cols, rows), kTile>>>(rows, cols, q0, J, c, dN, dS, dW, dE);
    diffuse<<<tiles(cols, rows), kTile>>>(rows, cols, lambda, J, c, dN, dS, dW, dE);
  }
}

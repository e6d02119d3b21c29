#include "port.cuh"

__global__ void product(int ni, int nj, int nk, double alpha, double beta, Out<double> C,
                        In<double> A, In<double> B) {
  const int j = global_x(), i = global_y();
  if (i < ni && j < nj) {
    double sum = 0;
    for (int k = 0; k < nk; k++) {
      sum += A[i * nk + k] * B[k * nj + j];
    }
    C[i * nj + j] = alpha * sum + beta * C[i * nj + j];
  }
}

extern "C" void gemm(int ni, int nj, int nk, double alpha, double beta, double* C, double* A,
                     double* B) {
  product<<<tiles(nj, ni), kTile>>>(ni, nj, nk, alpha, beta, C, A, B);
}

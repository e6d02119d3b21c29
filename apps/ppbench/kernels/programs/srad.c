/* Speckle-reducing anisotropic diffusion of an ultrasound image, in the manner of Rodinia. */
#include <math.h>

void srad(int steps, int rows, int cols, float lambda, const float* image, float* J, float* c,
          float* dN, float* dS, float* dW, float* dE) {
  int size = rows * cols;
  int t, i, j, k;

#pragma omp parallel for
  for (k = 0; k < size; k++)
    J[k] = expf(image[k]);

  for (t = 0; t < steps; t++) {
    double sum = 0, sum2 = 0, mean;
    float q0;

#pragma omp parallel for reduction(+ : sum, sum2)
    for (k = 0; k < size; k++) {
      sum += J[k];
      sum2 += J[k] * J[k];
    }
    mean = sum / size;
    q0 = (sum2 / size - mean * mean) / (mean * mean);

#pragma omp parallel for private(j, k)
    for (i = 0; i < rows; i++) {
      for (j = 0; j < cols; j++) {
        float here, gradient2, laplacian, scale, q;
        k = i * cols + j;
        here = J[k];
        dN[k] = J[(i > 0 ? i - 1 : i) * cols + j] - here;
        dS[k] = J[(i < rows - 1 ? i + 1 : i) * cols + j] - here;
        dW[k] = J[i * cols + (j > 0 ? j - 1 : j)] - here;
        dE[k] = J[i * cols + (j < cols - 1 ? j + 1 : j)] - here;
        gradient2 = (dN[k] * dN[k] + dS[k] * dS[k] + dW[k] * dW[k] + dE[k] * dE[k]) / (here * here);
        laplacian = (dN[k] + dS[k] + dW[k] + dE[k]) / here;
        scale = 1.0f + 0.25f * laplacian;
        q = (0.5f * gradient2 - 0.0625f * laplacian * laplacian) / (scale * scale);
        c[k] = 1.0f / (1.0f + (q - q0) / (q0 * (1.0f + q0)));
        if (c[k] < 0.0f)
          c[k] = 0.0f;
        else if (c[k] > 1.0f)
          c[k] = 1.0f;
      }
    }

#pragma omp parallel for private(j, k)
    for (i = 0; i < rows; i++) {
      for (j = 0; j < cols; j++) {
        float south = c[(i < rows - 1 ? i + 1 : i) * cols + j];
        float east = c[i * cols + (j < cols - 1 ? j + 1 : j)];
        k = i * cols + j;
        J[k] += 0.25f * lambda * (c[k] * dN[k] + south * dS[k] + c[k] * dW[k] + east * dE[k]);
      }
    }
  }
}

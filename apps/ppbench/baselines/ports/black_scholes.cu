#include "port.cuh"

__device__ float normal_cdf(float d) {
  const float b[5] = {0.31938153f, -0.35656378f, 1.78147794f, -1.82125598f, 1.33027443f};
  const float t = 1.0f / (1.0f + 0.2316419f * fabsf(d));
  const float series = t * (b[0] + t * (b[1] + t * (b[2] + t * (b[3] + t * b[4]))));
  const float tail = 0.39894228f * expf(-0.5f * d * d) * series;
  return d > 0 ? 1.0f - tail : tail;
}

__global__ void price(int n, float rate, float volatility, In<float> spot, In<float> strike,
                      In<float> years, Out<float> call, Out<float> put) {
  const int i = global_x();
  if (i < n) {
    const float s = spot[i], k = strike[i], t = years[i];
    const float spread = volatility * sqrtf(t);
    const float d1 = (logf(s / k) + (rate + 0.5f * volatility * volatility) * t) / spread;
    const float n1 = normal_cdf(d1), n2 = normal_cdf(d1 - spread);
    const float discounted = k * expf(-rate * t);
    call[i] = s * n1 - discounted * n2;
    put[i] = discounted * (1.0f - n2) - s * (1.0f - n1);
  }
}

extern "C" void black_scholes(int n, float rate, float volatility, const float* spot,
                              const float* strike, const float* years, float* call, float* put) {
  price<<<blocks(n), kBlock>>>(n, rate, volatility, spot, strike, years, call, put);
}

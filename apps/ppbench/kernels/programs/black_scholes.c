/* Prices European options. */
#include <math.h>

#define INV_SQRT_2PI 0.39894228f

/* The normal distribution, by the polynomial of Abramowitz and Stegun, 26.2.17. */
static float normal_cdf(float d) {
  static const float b[5] = {0.31938153f, -0.35656378f, 1.78147794f, -1.82125598f, 1.33027443f};
  float t = 1.0f / (1.0f + 0.2316419f * fabsf(d));
  float series = t * (b[0] + t * (b[1] + t * (b[2] + t * (b[3] + t * b[4]))));
  float tail = INV_SQRT_2PI * expf(-0.5f * d * d) * series;
  return d > 0 ? 1.0f - tail : tail;
}

static void price(float spot, float strike, float years, float rate, float volatility, float* call,
                  float* put) {
  float spread = volatility * sqrtf(years);
  float d1 = (logf(spot / strike) + (rate + 0.5f * volatility * volatility) * years) / spread;
  float n1 = normal_cdf(d1);
  float n2 = normal_cdf(d1 - spread);
  float discounted = strike * expf(-rate * years);
  *call = spot * n1 - discounted * n2;
  *put = discounted * (1.0f - n2) - spot * (1.0f - n1);
}

void black_scholes(int n, float rate, float volatility, const float* spot, const float* strike,
                   const float* years, float* call, float* put) {
  int i;

#pragma omp parallel for
  for (i = 0; i < n; i++)
    price(spot[i], strike[i], years[i], rate, volatility, &call[i], &put[i]);
}

/* Starting values for the .stencil examples, and colours for their results, on n x n grids.
 * stencil_pictures.sh runs them all.
 *
 *   pprun stencil_scenes.c seed_shapes n=256 noise=0 u=zeros:256x256 --out u=plate.npy
 */
#include <math.h>

/* Of a cell's centre from a point, where the grid's side is 1. */
static float distance(int n, int i, int j, float y, float x) {
  const float dy = (i + 0.5f) / n - y;
  const float dx = (j + 0.5f) / n - x;
  return sqrtf(dx * dx + dy * dy);
}

/* A disc, a ring and a bar of 1 on 0, plus `noise` times what u held, taken about 0.5. */
void seed_shapes(int n, float noise, float* u) {
#pragma omp parallel for collapse(2)
  for (int i = 0; i < n; i++) {
    for (int j = 0; j < n; j++) {
      const float r = distance(n, i, j, 0.42f, 0.5f);
      const int is_inside = r < 0.1f || (r > 0.22f && r < 0.32f) || i >= n - n / 12;
      u[i * n + j] = is_inside + noise * (u[i * n + j] - 0.5f);
    }
  }
}

/* A pulse in the slowest of three layers, the second of which slopes. */
void seed_layers(int n, float* u, float* c) {
#pragma omp parallel for collapse(2)
  for (int i = 0; i < n; i++) {
    for (int j = 0; j < n; j++) {
      const float r = distance(n, i, j, 0.28f, 0.45f) / 0.045f;
      u[i * n + j] = r < 1 ? (1 - r * r) * (1 - r * r) * (1 - 4 * r * r) : 0;
      c[i * n + j] = 5 * i < 2 * n ? 0.45f : 20 * i < 14 * n - 4 * j ? 0.7f : 1;
    }
  }
}

/* Three drops of v in a sea of u. */
void seed_drops(int n, float* u, float* v) {
#pragma omp parallel for collapse(2)
  for (int i = 0; i < n; i++) {
    for (int j = 0; j < n; j++) {
      const int is_drop = distance(n, i, j, 0.3f, 0.35f) < 0.04f ||
                          distance(n, i, j, 0.55f, 0.7f) < 0.03f ||
                          distance(n, i, j, 0.8f, 0.25f) < 0.02f;
      u[i * n + j] = is_drop ? 0.5f : 1;
      v[i * n + j] = is_drop ? 0.25f : 0;
    }
  }
}

/* In 32 levels, which keeps the files small. */
static unsigned char ramp(float level) {
  return (unsigned char)(255 * (int)(31 * fminf(fmaxf(level, 0), 1) + 0.5f) / 31);
}

/* From black at `low`, through red and yellow, to white at `high`. */
void colour_glow(int n, float low, float high, const float* u, unsigned char* rgb) {
#pragma omp parallel for
  for (int i = 0; i < n * n; i++) {
    const float level = 3 * (u[i] - low) / (high - low);
    rgb[3 * i] = ramp(level);
    rgb[3 * i + 1] = ramp(level - 1);
    rgb[3 * i + 2] = ramp(level - 2);
  }
}

/* Red crests and blue troughs, over layers that are darker where they are faster. */
void colour_wave(int n, float gain, const float* u, const float* c, unsigned char* rgb) {
#pragma omp parallel for
  for (int i = 0; i < n * n; i++) {
    const float ground = 1.2f - 0.45f * c[i];
    const float crest = fmaxf(gain * u[i], 0);
    const float trough = fmaxf(-gain * u[i], 0);
    rgb[3 * i] = ramp(ground - trough);
    rgb[3 * i + 1] = ramp(ground - crest - 0.6f * trough);
    rgb[3 * i + 2] = ramp(ground - crest);
  }
}

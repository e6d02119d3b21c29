/* A picture of a Julia set: a loop whose iterations take very different times.
 *
 *   pprun fractal.c fractal height=720 width=1280 rgb=zeros:720x1280x3 --out rgb=fractal.png
 */
#define MAX_STEPS 400

static int steps_to_escape(float re, float im) {
  int steps = 0;
  while (steps < MAX_STEPS && re * re + im * im < 4.0f) {
    const float next = re * re - im * im - 0.8f;
    im = 2.0f * re * im + 0.156f;
    re = next;
    steps++;
  }
  return steps;
}

/* Rises from 0 towards 255, and is half-way there at `middle` steps. */
static unsigned char shade(int steps, int middle) {
  return (unsigned char)(255 * steps * steps / (steps * steps + middle * middle));
}

void fractal(int height, int width, unsigned char* rgb) {
  const float pixel = 3.3f / (float)width;
#pragma omp parallel for collapse(2)
  for (int y = 0; y < height; y++) {
    for (int x = 0; x < width; x++) {
      const int right = x - width / 2;
      const int up = height / 2 - y;
      const int steps = steps_to_escape(pixel * (float)right, pixel * (float)up);
      const int i = y * width + x;
      rgb[3 * i] = shade(steps, 120);
      rgb[3 * i + 1] = shade(steps, 55);
      rgb[3 * i + 2] = shade(steps, 18);
    }
  }
}

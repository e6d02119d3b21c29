/* The temperature of a chip with insulated edges, in the manner of Rodinia. */
float ambient = 80.0f;
static float step_over_capacity, conduct_x, conduct_y, conduct_z;

static void advance(int rows, int cols, const float* power, const float* temp, float* result) {
  int r, c;
#pragma omp parallel for private(c)
  for (r = 0; r < rows; r++) {
    for (c = 0; c < cols; c++) {
      int north = r == 0 ? r : r - 1;
      int south = r == rows - 1 ? r : r + 1;
      int west = c == 0 ? c : c - 1;
      int east = c == cols - 1 ? c : c + 1;
      float here = temp[r * cols + c];
      float flow = power[r * cols + c] +
                   (temp[north * cols + c] + temp[south * cols + c] - 2.0f * here) * conduct_y +
                   (temp[r * cols + west] + temp[r * cols + east] - 2.0f * here) * conduct_x +
                   (ambient - here) * conduct_z;
      result[r * cols + c] = here + step_over_capacity * flow;
    }
  }
}

void hotspot(int steps, int rows, int cols, float step, float rx, float ry, float rz,
             const float* power, float* temp, float* spare) {
  int t;

  step_over_capacity = step;
  conduct_x = 1.0f / rx;
  conduct_y = 1.0f / ry;
  conduct_z = 1.0f / rz;
  for (t = 0; t < steps; t++) {
    float* swap = temp;
    advance(rows, cols, power, temp, spare);
    temp = spare;
    spare = swap;
  }
}

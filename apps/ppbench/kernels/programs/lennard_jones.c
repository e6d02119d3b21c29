/* Lennard-Jones forces and energy from full neighbour lists, in the manner of miniMD. */
typedef struct {
  double x, y, z;
} vec3;

void lennard_jones(int atoms, int max_neighbours, double cutoff, const vec3* position,
                   const int* neighbour_count, const int* neighbours, vec3* force, double* energy) {
  double total = 0.0;

#pragma omp parallel for reduction(+ : total)
  for (int i = 0; i < atoms; i++) {
    const int* list = &neighbours[i * max_neighbours];
    const vec3 here = position[i];
    vec3 f = {0.0, 0.0, 0.0};

    for (int k = 0; k < neighbour_count[i]; k++) {
      const int j = list[k];
      const double dx = here.x - position[j].x;
      const double dy = here.y - position[j].y;
      const double dz = here.z - position[j].z;
      const double r2 = dx * dx + dy * dy + dz * dz;
      if (r2 < cutoff * cutoff) {
        const double s2 = 1.0 / r2;
        const double s6 = s2 * s2 * s2;
        const double strength = 48.0 * s6 * (s6 - 0.5) * s2;
        f.x += dx * strength;
        f.y += dy * strength;
        f.z += dz * strength;
        total += 2.0 * s6 * (s6 - 1.0);
      }
    }
    force[i] = f;
  }
  *energy = total;
}

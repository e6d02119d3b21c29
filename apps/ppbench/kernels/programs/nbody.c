/* One step of gravity between all pairs of bodies. */
#include <math.h>

#define SOFTENING 1e-3f
#ifndef INVERSE_ROOT
#define INVERSE_ROOT 1.0f / sqrtf
#endif

typedef struct {
  float x, y, z, mass;
} Body;

typedef struct {
  float x, y, z;
} Velocity;

void nbody(int n, float dt, Body* bodies, Velocity* velocities) {
#pragma omp parallel for
  for (int i = 0; i < n; i++) {
    float ax = 0.0f, ay = 0.0f, az = 0.0f;
    for (int j = 0; j < n; j++) {
      float dx = bodies[j].x - bodies[i].x;
      float dy = bodies[j].y - bodies[i].y;
      float dz = bodies[j].z - bodies[i].z;
      float inverse = INVERSE_ROOT(dx * dx + dy * dy + dz * dz + SOFTENING);
      float pull = bodies[j].mass * inverse * inverse * inverse;
      ax += dx * pull;
      ay += dy * pull;
      az += dz * pull;
    }
    velocities[i].x += dt * ax;
    velocities[i].y += dt * ay;
    velocities[i].z += dt * az;
  }

#pragma omp parallel for
  for (int i = 0; i < n; i++) {
    bodies[i].x += dt * velocities[i].x;
    bodies[i].y += dt * velocities[i].y;
    bodies[i].z += dt * velocities[i].z;
  }
}

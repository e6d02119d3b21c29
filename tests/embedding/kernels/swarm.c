#include "swarm.h"

double push(wind w, int kind);

int flights;
extern const double *lift;

void fly(int n, struct bird *birds, wind w) {
#pragma omp parallel for
  for (int i = 0; i < n; i++) {
    birds[i].place[1].x += push(w, birds[i].kind);
    birds[i].place[1].y = lift[i];
  }
  flights++;
}

int count_kind(int n, const struct bird *birds, int kind) {
  int count = 0;
#pragma omp parallel for reduction(+ : count)
  for (int i = 0; i < n; i++) {
    count += birds[i].kind == kind;
  }
  return count;
}

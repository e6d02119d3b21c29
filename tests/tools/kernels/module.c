// Structs, file-scope variables and printing, for pprun.
#include <stdio.h>
#include <stdlib.h>

struct point {
  float x, y;
};

struct body {
  char tag[3];
  double mass;
  struct point path[2];
  short id;
};

struct settings {
  int count;
  float gain;
};

double weigh(struct settings s, struct body* bodies) {
  double sum = 0;
#pragma omp parallel for reduction(+ : sum)
  for (int i = 0; i < s.count; i++) {
    bodies[i].path[1].y += s.gain * bodies[i].id;
    sum += bodies[i].mass;
  }
  return sum;
}

const int rows = 2;
int calls;
float scale = 2;
float grid[2][3];
struct settings defaults = {3, 0.5f};
float *current, *next;
long* made;

void step(void) {
  calls++;
  made = calloc(4, sizeof *made);
  made[3] = rand();
#pragma omp parallel for
  for (int i = 0; i < rows * defaults.count; i++) {
    grid[i / 3][i % 3] *= scale;
    next[i] = current[i] + defaults.gain;
  }
  float* swapped = current;
  current = next;
  next = swapped;
}

extern int offset;
int twice(int x);

int main(void) {
  fprintf(stderr, "starting\n");
  printf("{%d", twice(offset));
  return 0;
}

int shifted(int x) {
  return x + offset;
}

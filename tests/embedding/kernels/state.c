#include <stdio.h>
#include <stdlib.h>

typedef struct {
  double position[2];
  char kind;
} body;

extern int size;
extern float gain;
extern const int weights[4];

int steps = 3;
static int *cells;
int grid[2][5000];
int *row = grid[1];

void create(void) {
  cells = malloc(size * sizeof *cells);
}

void destroy(void) {
  free(cells);
}

void remember(int *array) {
  cells = array;
}

void step(void) {
#pragma omp parallel for
  for (int i = 0; i < size; i++) {
    cells[i] = row[i] += weights[i % 4];
  }
  steps++;
}

void fail(void) {
  steps = 99;
  printf("%d steps\n", steps);
  fputs("giving up", stderr);
  abort();
}

int count(void) {
  return ++steps;
}

float amplify(float x) {
  return gain * x;
}

void drift(int n, body *bodies, body by) {
#pragma omp parallel for
  for (int i = 0; i < n; i++) {
    bodies[i].position[1] += by.position[0] * bodies[i].kind;
  }
}

void clear_words(int n, unsigned char *bytes, int offset) {
  int *words = (int *)(bytes + offset);
#pragma omp parallel for
  for (int i = 0; i < n; i++) {
    words[i] = 0;
  }
}

/* File-scope variables, static locals and tables, in a module of two files. */
// sources: linked/smooth.c
#include "linked/smooth.h"

enum { BINS = 5 };
static const int offsets[][2] = {{0, 1}, {1, 0}, [3] = {-1, 0}, [2] = {0, -1}};
static const struct rule { char letter; int weight[2]; } rules[] = {{'a', {1, 2}}, {'z', {3}}};
static int scale = 3;
int rows, i, j;
long totals[BINS];
int *cells, *spare;

static int twice(int x) { return 2 * x; }

static int next_ticket(void) {
  static int ticket = 100;
  return ticket++;
}

static void swap(int **a, int **b) {
  int *t = *a;
  *a = *b;
  *b = t;
}

/* C89 code keeps even its counters at file scope. */
// globals: rows totals cells spare
// run twice: rows=37 cells=random(0,99):37*WIDTH spare=all(0):37*WIDTH WIDTH=29 totals=all(1)
int everything_at_file_scope(void) {
  int *now = cells, *next = spare;
  for (int step = 0; step < 2; step++) {
    #pragma omp parallel for private(j) reduction(+:totals)
    for (i = 1; i < rows - 1; i++)
      for (j = 1; j < WIDTH - 1; j++) {
        int sum = rules[j & 1].weight[i & 1] + "0123"[j & 3];
        for (int d = 0; d < 4; d++) sum += now[(i + offsets[d][0]) * WIDTH + j + offsets[d][1]];
        next[i * WIDTH + j] = sum % 100;
        totals[sum % BINS] += scale;
      }
    swap(&now, &next);
    scale = twice(scale);
  }
  return next_ticket() + scale;
}

/* The other file has a `scale` and a `twice` of its own. */
// globals: passes
// run twice: n=1003 x=random(-99,99):n y=poison:n passes=4
int across_files(int n, const int *x, int *y) {
  const struct window wide = {.reach = 2, .bias = twice(scale)};
  smooth(n, x, y, wide);
  return passes + taps[2];
}

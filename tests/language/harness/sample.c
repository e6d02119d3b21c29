/* For the harness's own test. */
// sources: sample_more.c
#include <stdio.h>

#define DEPTH 3
typedef struct { char tag; double x, y[DEPTH]; } point;  /* { */
struct shape {
  short id;
  point corner[2];
  union { struct { int low, high; } range; long both; };
};

static unsigned char calls;
float scale = 1;
static long grid[2][2];
int *cursor;
float doubled(float x);

// globals: calls scale grid cursor
// run twice: shapes=all(1):2 by=all(0) by.x=all(4) row=@grid+2 scale=3 grid=all(5) cursor=all(0):2
int sample(struct shape *shapes, point by, long *row) {
  shapes[1].corner[1].y[2] += by.x;
  shapes[0].both += 1L << 32;
  scale = doubled(scale);
  row[1] = grid[1][1] + 1;
  cursor[1] += 2;
  printf("%g ", scale);
  return ++calls;
}

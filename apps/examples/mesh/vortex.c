/* An isentropic vortex drifts with the wind and keeps its shape, so the error is known.

   pprun vortex.c converge coarsest=32 meshes=4 form=0 */
#include <stdio.h>

#include "euler.c"
#include "mesh.c"

#define PI 3.14159265358979323846
#define STRENGTH 5.0
#define TIME 1.0

/* What the last run found. */
double density_error; /* the root of its mean square */
double drift;         /* the most that mass, momentum or energy changed, over what there was */

/* The wind is (1, 1), and brings the vortex to the middle at TIME. */
static void exact_flow(const double *point, double time, double *q) {
  const double x = offset(SIDE / 2 + time - TIME, point[0]);
  const double y = offset(SIDE / 2 + time - TIME, point[1]);
  const double swirl = STRENGTH / (2 * PI) * exp(0.5 * (1 - x * x - y * y));
  const double temperature = 1 - (GAMMA - 1) / (2 * GAMMA) * swirl * swirl;
  const double u = 1 - swirl * y, v = 1 + swirl * x;
  q[DENSITY] = pow(temperature, 1 / (GAMMA - 1));
  q[MOMENTUM_X] = q[DENSITY] * u;
  q[MOMENTUM_Y] = q[DENSITY] * v;
  q[ENERGY] = q[DENSITY] * (temperature / (GAMMA - 1) + 0.5 * (u * u + v * v));
}

static void compare(int cells, double centres[][2], const double *areas, double q[][UNKNOWNS]) {
  double squares = 0, before[UNKNOWNS] = {0}, change[UNKNOWNS] = {0};
  #pragma omp parallel for reduction(+ : squares, before[:UNKNOWNS], change[:UNKNOWNS])
  for (int c = 0; c < cells; c++) {
    double first[UNKNOWNS], last[UNKNOWNS];
    exact_flow(centres[c], 0, first);
    exact_flow(centres[c], TIME, last);
    squares += areas[c] * (q[c][DENSITY] - last[DENSITY]) * (q[c][DENSITY] - last[DENSITY]);
    for (int k = 0; k < UNKNOWNS; k++) {
      before[k] += areas[c] * first[k];
      change[k] += areas[c] * (q[c][k] - first[k]);
    }
  }
  density_error = sqrt(squares) / SIDE;
  drift = 0;
  for (int k = 0; k < UNKNOWNS; k++)
    drift = fmax(drift, isnan(change[k]) ? INFINITY : fabs(change[k] / before[k]));
}

/* The density that the middle of the square lacks. Each pixel walks to the triangle that holds it,
   and is darker near an edge. */
static void draw(int cells, int halves[][3], int neighbours[][3], double normals[][2],
                 double arms[][2], double centres[][2], double q[][UNKNOWNS], int size,
                 float *picture) {
  const double pixel = SIDE / 2 / size;
  #pragma omp parallel for
  for (int at = 0; at < size * size; at++) {
    const double x = SIDE / 4 + at % size * pixel, y = 3 * SIDE / 4 - at / size * pixel;
    int c = 0;
    for (int walked = 0; walked < cells; walked++) {
      double outside = -SIDE;
      int next = c;
      for (int side = 0; side < 3; side++) {
        const int half = halves[c][side];
        const double *normal = normals[half / 2];
        const double beyond = ((offset(centres[c][0], x) - arms[half][0]) * normal[0] +
                               (offset(centres[c][1], y) - arms[half][1]) * normal[1]) /
                              hypot(normal[0], normal[1]) * (half % 2 ? -1 : 1);
        if (beyond > outside) outside = beyond, next = neighbours[c][side];
      }
      picture[at] = 1 - q[c][DENSITY] - 0.08 * fmax(0, 1 + outside / pixel);
      if (outside < 1e-9) break;
      c = next;
    }
  }
}

/* Solves on a mesh of 2 n^2 cells, and gives the form that it used. The picture is size x size. */
int vortex(int n, int form, int is_renumbered, int size, float *picture) {
  const int cells = 2 * n * n, edges = 3 * n * n;
  int (*edge_cells)[2] = malloc(sizeof *edge_cells * edges);
  int (*halves)[3] = malloc(sizeof *halves * cells);
  int (*neighbours)[3] = malloc(sizeof *neighbours * cells);
  double (*normals)[2] = malloc(sizeof *normals * edges);
  double (*arms)[2] = malloc(sizeof *arms * 2 * edges);
  double (*weights)[3][2] = malloc(sizeof *weights * cells);
  double *areas = malloc(sizeof *areas * cells);
  double (*centres)[2] = malloc(sizeof *centres * cells);
  make_mesh(n, is_renumbered, edge_cells, halves, neighbours, normals, arms, weights, areas,
            centres);

  double (*q)[UNKNOWNS] = malloc(sizeof *q * cells);
  double (*midway)[UNKNOWNS] = malloc(sizeof *midway * cells);
  double (*outflow)[UNKNOWNS] = malloc(sizeof *outflow * cells);
  double (*slopes)[UNKNOWNS][2] = malloc(sizeof *slopes * cells);
  #pragma omp parallel for
  for (int c = 0; c < cells; c++) exact_flow(centres[c], 0, q[c]);

  const int steps = (int)(2 * n * TIME);
  form = euler(cells, steps, TIME / steps, form, edge_cells, halves, neighbours, normals, arms,
               weights, areas, q, midway, slopes, outflow);
  compare(cells, centres, areas, q);
  if (size > 0) draw(cells, halves, neighbours, normals, arms, centres, q, size, picture);

  free(edge_cells), free(halves), free(neighbours), free(normals), free(arms), free(weights);
  free(areas), free(centres), free(q), free(midway), free(outflow), free(slopes);
  return form;
}

/* Each mesh is twice as fine as the last. `form` is as in euler.c. */
void converge(int coarsest, int meshes, int form) {
  float no_picture[1];
  double coarser = 0;
  for (int level = 0; level < meshes; level++) {
    const int n = coarsest << level;
    const int used = vortex(n, form, 1, 0, no_picture);
    printf("%8d cells, by %s: ", 2 * n * n, used == ATOMICS ? "atomics" : "gathering");
    printf("drift %.0e, error %.3e", drift, density_error);
    if (level > 0) printf(", order %.2f", log2(coarser / density_error));
    putchar('\n');
    coarser = density_error;
  }
}

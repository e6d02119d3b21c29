/* Makes a mesh of triangles on a periodic square, and from it the maps and the geometry that
   euler.c describes. All but `triangulate` serve any such mesh, however it is numbered. */
#include <math.h>
#include <perfport/primitives.h>
#include <stdlib.h>

#define SIDE 12.0

/* The shortest way there, which may be round the square. */
static double offset(double from, double to) { return to - from - SIDE * rint((to - from) / SIDE); }

static double distance(const double *a, const double *b) {
  return hypot(offset(a[0], b[0]), offset(a[1], b[1]));
}

static void find_centre(double nodes[][2], const int *corners, double *centre) {
  for (int d = 0; d < 2; d++) {
    const double first = nodes[corners[0]][d];
    const double x =
        first + (offset(first, nodes[corners[1]][d]) + offset(first, nodes[corners[2]][d])) / 3;
    centre[d] = x - SIDE * floor(x / SIDE);
  }
}

/* Shakes n x n nodes off a lattice, and cuts each quadrangle along its shorter diagonal, so that a
   node has from four to eight triangles. Their corners run anticlockwise. */
static void triangulate(int n, double nodes[][2], int corners[][3]) {
  pp_array_random(2 * n * n, 1, 0, nodes[0]);
  #pragma omp parallel for
  for (int a = 0; a < n * n; a++) {
    nodes[a][0] = (a % n + 0.48 * nodes[a][0]) * SIDE / n;
    nodes[a][1] = (a / n + 0.48 * nodes[a][1]) * SIDE / n;
  }
  #pragma omp parallel for
  for (int a = 0; a < n * n; a++) {
    const int right = a / n * n + (a + 1) % n;
    const int up = (a + n) % (n * n), both = (right + n) % (n * n);
    const int rises = distance(nodes[a], nodes[both]) < distance(nodes[right], nodes[up]);
    int *low = corners[2 * a], *high = corners[2 * a + 1];
    low[0] = a, low[1] = right, low[2] = rises ? both : up;
    high[0] = both, high[1] = up, high[2] = rises ? a : right;
  }
}

/* How far along Hilbert's curve a point is. */
static int hilbert_key(const double *point) {
  enum { BITS = 15 };
  int x = (int)(point[0] / SIDE * (1 << BITS)), y = (int)(point[1] / SIDE * (1 << BITS)), key = 0;
  for (int bit = BITS - 1; bit >= 0; bit--) {
    const int right = x >> bit & 1, up = y >> bit & 1;
    key = 4 * key + (3 * right ^ up);
    if (!up) {
      const int old_x = x;
      x = right ? ~y : y;
      y = right ? ~old_x : old_x;
    }
  }
  return key;
}

/* Along the curve, neighbours in space are mostly neighbours in memory. Otherwise the order is
   random, as a mesh generator may leave it. */
static void renumber(int cells, int along_curve, double nodes[][2], int from[][3], int to[][3]) {
  double *keys = malloc(sizeof(double) * cells);
  int *order = malloc(sizeof(int) * cells);
  if (!along_curve) pp_array_random(cells, 2, 0, keys);
  #pragma omp parallel for
  for (int c = 0; c < cells; c++) {
    double centre[2];
    find_centre(nodes, from[c], centre);
    if (along_curve) keys[c] = hilbert_key(centre);
    order[c] = c;
  }
  pp_array_sort_by_key(cells, keys, order);
  #pragma omp parallel for
  for (int c = 0; c < cells; c++)
    for (int k = 0; k < 3; k++) to[c][k] = from[order[c]][k];
  free(keys), free(order);
}

/* Side 3c + k runs from corner k of cell c to the next. An edge is two sides with the same ends,
   which sorting brings together. The edges then take the order of their first cells. */
static void pair_sides(int cells, int corners[][3], int *firsts, int *seconds) {
  long *ends = malloc(sizeof(long) * 3 * cells);
  int *sides = malloc(sizeof(int) * 3 * cells);
  #pragma omp parallel for
  for (int side = 0; side < 3 * cells; side++) {
    const long a = corners[side / 3][side % 3], b = corners[side / 3][(side + 1) % 3];
    ends[side] = a < b ? a << 32 | b : b << 32 | a;
    sides[side] = side;
  }
  pp_array_sort_by_key(3 * cells, ends, sides);
  #pragma omp parallel for
  for (int e = 0; e < cells / 2 * 3; e++) {
    firsts[e] = sides[2 * e];
    seconds[e] = sides[2 * e + 1];
  }
  pp_array_sort_by_key(cells / 2 * 3, firsts, seconds);
  free(ends), free(sides);
}

static void measure_cells(int cells, double nodes[][2], int corners[][3], double centres[][2],
                          double *areas) {
  #pragma omp parallel for
  for (int c = 0; c < cells; c++) {
    const double *a = nodes[corners[c][0]], *b = nodes[corners[c][1]], *d = nodes[corners[c][2]];
    areas[c] = 0.5 * (offset(a[0], b[0]) * offset(a[1], d[1]) -
                      offset(a[1], b[1]) * offset(a[0], d[0]));
    find_centre(nodes, corners[c], centres[c]);
  }
}

static void connect(int cells, double nodes[][2], int corners[][3], double centres[][2],
                    int edge_cells[][2], int halves[][3], int neighbours[][3], double normals[][2],
                    double arms[][2]) {
  const int edges = cells / 2 * 3;
  int *firsts = malloc(sizeof(int) * edges), *seconds = malloc(sizeof(int) * edges);
  pair_sides(cells, corners, firsts, seconds);
  #pragma omp parallel for
  for (int e = 0; e < edges; e++) {
    const int sides[2] = {firsts[e], seconds[e]};
    const double *a = nodes[corners[sides[0] / 3][sides[0] % 3]];
    const double *b = nodes[corners[sides[1] / 3][sides[1] % 3]];
    normals[e][0] = offset(a[1], b[1]);
    normals[e][1] = -offset(a[0], b[0]);
    for (int half = 0; half < 2; half++) {
      const int c = sides[half] / 3, k = sides[half] % 3;
      edge_cells[e][half] = c;
      halves[c][k] = 2 * e + half;
      neighbours[c][k] = sides[1 - half] / 3;
      for (int d = 0; d < 2; d++)
        arms[2 * e + half][d] = offset(centres[c][d], a[d] + 0.5 * offset(a[d], b[d]));
    }
  }
  free(firsts), free(seconds);
}

/* The plane that best fits a cell's neighbours has slopes that are linear in their values. */
static void fit_planes(int cells, int neighbours[][3], double centres[][2],
                       double weights[][3][2]) {
  #pragma omp parallel for
  for (int c = 0; c < cells; c++) {
    double x[3], y[3], xx = 0, xy = 0, yy = 0;
    for (int k = 0; k < 3; k++) {
      x[k] = offset(centres[c][0], centres[neighbours[c][k]][0]);
      y[k] = offset(centres[c][1], centres[neighbours[c][k]][1]);
      xx += x[k] * x[k], xy += x[k] * y[k], yy += y[k] * y[k];
    }
    for (int k = 0; k < 3; k++) {
      weights[c][k][0] = (yy * x[k] - xy * y[k]) / (xx * yy - xy * xy);
      weights[c][k][1] = (xx * y[k] - xy * x[k]) / (xx * yy - xy * xy);
    }
  }
}

/* It has 2 n^2 cells and 3 n^2 edges, for n of 4 or more. */
void make_mesh(int n, int is_renumbered, int edge_cells[][2], int halves[][3], int neighbours[][3],
               double normals[][2], double arms[][2], double weights[][3][2], double *areas,
               double centres[][2]) {
  const int cells = 2 * n * n;
  double (*nodes)[2] = malloc(sizeof *nodes * n * n);
  int (*made)[3] = malloc(sizeof *made * cells), (*corners)[3] = malloc(sizeof *corners * cells);
  triangulate(n, nodes, made);
  renumber(cells, is_renumbered, nodes, made, corners);
  measure_cells(cells, nodes, corners, centres, areas);
  connect(cells, nodes, corners, centres, edge_cells, halves, neighbours, normals, arms);
  fit_planes(cells, neighbours, centres, weights);
  free(nodes), free(made), free(corners);
}

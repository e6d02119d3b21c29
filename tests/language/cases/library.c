/* The C library around the loops: the heap, copies, output, timers, assertions, random numbers. */
#include <assert.h>
#include <inttypes.h>
#include <math.h>
#include <omp.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/time.h>
#include <time.h>

#ifdef ORACLE
#define omp_get_wtime() 0.0
#define omp_get_max_threads() 1
#define omp_set_num_threads(n) (void)(n)
#endif

static void mix(int n, uint32_t k, uint32_t *out, const uint32_t *in) {
  #pragma omp parallel for
  for (int i = 0; i < n; i++) out[i] = 3 * out[i] + in[i] + k;
}

static void *aligned(size_t bytes) {
  void *memory = NULL;
  if (posix_memalign(&memory, 64, bytes) != 0) {
    fprintf(stderr, "no room\n");
    exit(1);
  }
  return memory;
}

// args: u=random:n
// run: n=0
// run: n=37
// run resident: n=5003
uint32_t uses_the_heap(int n, uint32_t *u) {
  uint32_t *zeros = calloc(n + 1, sizeof *zeros);
  uint32_t *copy = aligned(n * sizeof(uint32_t));
  memcpy(copy, u, n * sizeof *u);
  mix(n, 1, zeros, copy);
  zeros = (uint32_t *)realloc(zeros, (2 * n + 1) * sizeof *zeros);
  memcpy(zeros + n + 1, copy, sizeof *u * n);
  mix(n, 2, zeros + n + 1, zeros + 1);
  mix(n, 3, u, zeros + n + 1);
  const uint32_t first = zeros[0];
  free(zeros);
  free(copy);
  free(NULL);
  return first;
}

// args: n=37 u=random:n
// run: steps=2
// run: steps=41
// explain: replayed rounds
void allocates_in_each_step(int n, int steps, uint32_t *u) {
  for (int t = 0; t < steps; t++) {
    const size_t bytes = n * sizeof *u;
    uint32_t *old = malloc(bytes), local[n];
    memcpy(old, u, bytes);
    memset(local, 0, sizeof local);
    mix(n, 7, local, old);
    mix(n, 1, u, local);
    free(old);
  }
}

/* More sizes than there are spares. */
// run: n=50 u=random:n
void allocates_ever_more(int n, uint32_t *u) {
  for (int t = 0; t < n; t++) {
    uint32_t *part = calloc(n + t, sizeof *part);
    mix(n, t, part, u);
    mix(n, 1, u, part);
    free(part);
  }
}

// args: n=101 a=random:n+9 x=special:n raw=random:8*n
// run: shift=3 byte=171
// run resident skewed: shift=0 byte=0
void moves_bytes(int n, int shift, int byte, int32_t *a, double *x, uint8_t *raw) {
  memmove(a + shift, a, n * sizeof *a);
  memmove(a, a + 2 * shift, n * sizeof *a);
  memcpy(raw + shift, a, n);
  memset(x + 1, byte, 4 * sizeof(double));
}

// run: n=37 m=5 a=random:n*m b=poison:n*m x=random:n bits=poison:n
void copies_inside_a_loop(int n, int m, const float *a, float *b, const float *x, uint32_t *bits) {
  #pragma omp parallel for
  for (int i = 0; i < n; i++) {
    memcpy(b + i * m, &a[(n - 1 - i) * m], m * sizeof(float));
    memmove(b + i * m + 1, b + i * m, (m - 1) * sizeof(float));
    const float value = x[i];
    uint32_t word;
    memcpy(&word, &value, sizeof word);
    bits[i] = word >> 3;
  }
}

// run: n=1001 u=random:n v=poison:n w=poison:n
// explain: fused
void copies_fuse(int n, uint32_t *u, uint32_t *v, uint32_t *w) {
  memcpy(v, u, n * sizeof *u);
  memset(w, 1, n * sizeof *w);
  mix(n, 5, w, v);
}

typedef struct {
  float x;
  int id;
  double mass;
} particle;

// run: n=37 p=random:n
void copies_structs(int n, particle *p) {
  particle *old = malloc(sizeof(particle) * n);
  memcpy(old, p, n * sizeof(particle));
  #pragma omp parallel for
  for (int i = 0; i < n; i++) {
    particle next;
    memset(&next, 0, sizeof next);
    next.x = old[n - 1 - i].x;
    next.mass = old[i].id;
    memcpy(&p[i], &next, sizeof next);
  }
  free(old);
}

static void heading(const char *text) {
  printf("== %-8s|%.2s ==\n", text, text);
}

// args: n=37 u=random:n v=random:n x=special:n
// run: steps=0
// run resident: steps=41
int prints_in_order(int n, int steps, uint32_t *u, uint32_t *v, const double *x) {
  heading("100%");
  for (int t = 0; t < steps; t++) {
    mix(n, 7, v, u);
    uint64_t sum = 0;
    #pragma omp parallel for reduction(+:sum)
    for (int i = 0; i < n; i++) sum += u[i] ^= v[i] >> 1;
    if (t % 10 == 0) printf("%3d: %" PRIu64 " %#x %s\n", t, sum, v[3], t & 16 ? "late" : "early");
  }
  for (int t = 0; t < steps; t++) {
    mix(n, 1, u, v);
    putchar('.');
  }
  fflush(stdout);
  for (int i = 0; i < n; i++) fprintf(stderr, "%+*.*e %g %hhd%%\n", 12, i % 4, x[i], x[i], (char)u[i]);
  return puts("done") + printf("%zu%c", sizeof *u, '\n');
}

// run: n=37 u=random:n v=random:n
int reads_timers(int n, uint32_t *u, const uint32_t *v) {
  struct timeval wall;
  struct timespec before, after;
  time_t now;
  const clock_t ticks = clock();
  const double start = omp_get_wtime();
  clock_gettime(CLOCK_MONOTONIC, &before);
  mix(n, 1, u, v);
  clock_gettime(CLOCK_MONOTONIC, &after);
  gettimeofday(&wall, NULL);
  const time_t returned = time(&now);
  const double seconds = (after.tv_sec - before.tv_sec) + 1e-9 * (after.tv_nsec - before.tv_nsec);
  return (omp_get_wtime() >= start) + 2 * (clock() >= ticks) + 4 * (seconds > 0) +
         8 * (wall.tv_sec > 1000000000 && wall.tv_usec < 1000000) + 16 * (returned == now);
}

// args: n=101 a=poison:n x=poison:n b=poison:n
// run: seed=0
// run: seed=4000000007
long draws_numbers(int n, unsigned seed, int *a, double *x, int *b) {
  srand(seed);
  srand48(seed);
  for (int i = 0; i < n; i++) {
    a[i] = rand();
    x[i] = drand48();
  }
  #pragma omp parallel for
  for (int i = 0; i < n; i++) {
    unsigned own = seed + i;
    rand_r(&own);
    b[i] = rand_r(&own);
  }
  long sum = random();
  sum += lrand48();
  return sum + mrand48();
}

// run exact: n=101 x=special:n whole=poison:n part=poison:n
void splits_numbers(int n, const double *x, double *whole, double *part) {
  #pragma omp parallel for
  for (int i = 0; i < n; i++) part[i] = modf(x[i] * 8, &whole[i]);
}

// args: n=37 m=5 out=poison:n x=random:9
// run: index=random(0,8):n*m
// run: index=all(400000000):n*m
// refuse: assertion 9 failed
// run: index=all(0):n*m m=0
// refuse: assertion m failed
void asserts(int n, int m, const int *index, const uint32_t *x, uint32_t *out) {
  assert(m > 0 && "no columns");
  uint32_t sum;
  #pragma omp parallel for
  for (int i = 0; i < n; i++) {
    if (i % 2) {
      assert(out != NULL);
      sum = 1;
    } else {
      sum = 0;
    }
    for (int j = 0; j < m; j++) {
      assert(index[i * m + j] < 9);
      sum += x[index[i * m + j]];
    }
    out[i] = sum;
  }
}

// args: n=37 a=random(1,9):n
// run: limit=1000
// run: limit=20
// refuse: called exit status 0
int exits(int n, int limit, const int *a) {
  int sum = 0;
  for (int i = 0; i < n; i++) {
    if ((sum += a[i]) > limit) exit(0);
  }
  return sum;
}

// args: n=37 u=random:n
// run: mistake=0
// run: mistake=1
// refuse: freed line
// run: mistake=2
// refuse: freed twice
// run: mistake=3
// refuse: cannot freed malloc
// run: mistake=4
// refuse: 0 elements
// run: mistake=5
// refuse: short
void misuses_the_heap(int n, int mistake, uint32_t *u) {
  uint32_t *p = calloc(mistake == 4 ? SIZE_MAX / 2 : (size_t)n - (mistake == 5), sizeof *p);
  if (mistake == 1 || mistake == 2) free(p);
  if (mistake != 2 && mistake != 3) mix(n, 1, u, p);
  free(mistake == 3 ? u : p);
}

/* Serial C makes both counts 1, yet they are meant to be several. */
// run: n=101 to=permutation:n a=random:n b=poison:n
// explain: trusted
void asks_for_threads(int n, const int *to, const int *a, int *b) {
  const int threads = omp_get_max_threads();
  omp_set_num_threads(threads);
  #pragma omp parallel for num_threads(omp_get_max_threads())
  for (int i = 0; i < n; i++) b[to[i]] = a[i] ^ threads;
}

// run: n=101 to=random(0,3):n a=random(0,9):n b=all(0):n
void settles_for_one_thread(int n, const int *to, const int *a, int *b) {
  omp_set_num_threads(1);
  const int threads = omp_get_max_threads();
  #pragma omp parallel for num_threads(threads)
  for (int i = 0; i < n; i++) b[to[i]] = b[to[i]] / 2 + a[i] + threads;
}

int cells;
double total = 0.5;
static double *field;
static double history[4];

static void set_up(int n) {
  cells = n;
  field = malloc(n * sizeof *field);
  #pragma omp parallel for
  for (int i = 0; i < n; i++) field[i] = i % 7;
}

// globals: cells total history
// run twice: n=37 steps=3
// run twice: n=5003 steps=40 total=2
void keeps_its_variables(int n, int steps) {
  if (!field) set_up(n);
  for (int t = 0; t < steps; t++) {
    #pragma omp parallel for reduction(+:total)
    for (int i = 0; i < cells; i++) total += field[i] += 1;
  }
  history[(long)field[0] / steps] = total;
}

static uint32_t even[50], odd[50];
static uint32_t *current = even, *next = odd;

// globals: even odd
// run twice: steps=41 even=random odd=random
// explain: replayed rounds
void swaps_its_pointers(int steps) {
  for (int t = 0; t < steps; t++) {
    mix(50, 7, next, current);
    uint32_t *old = current;
    current = next;
    next = old;
  }
}

// refuse: integer %d double
void prints_the_wrong_type(double x) {
#ifndef ORACLE
  printf("%d\n", x);  // refused
#endif
}

// refuse: %n
void stores_through_a_format(int *count) {
  printf("abc%n", count);  // refused
}

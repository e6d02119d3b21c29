/* Time loops whose launches are put off and replayed, and all that can tell them apart. Most share
 * one kernel, whose result depends on the order of its launches and on every scalar. */
#include <stdint.h>

static void mix(int n, uint32_t k, uint32_t *out, const uint32_t *in) {
  #pragma omp parallel for
  for (int i = 0; i < n; i++) out[i] = 3 * out[i] + in[i] + k;
}

// args: n=37 u=random:n v=random:n
// run: steps=0
// run: steps=1
// run: steps=6
// run: steps=41
// explain: replayed rounds
// run large resident: steps=2051
// run: steps=41 n=0
// run: steps=41 v=@u
uint32_t swaps(int n, int steps, uint32_t *u, uint32_t *v) {
  int t;
  for (t = 0; t < steps; t++) {
    mix(n, 7, v, u);
    uint32_t *w = u; u = v; v = w;
  }
  mix(n, 1, u, v);
  return t;
}

/* The scalars rotate in two trips and the pointers in three. */
// args: n=37 a=random:n b=random:n c=random:n
// run: steps=38
// run: steps=41
// run large: steps=1003
uint32_t rotates(int n, int steps, uint32_t *a, uint32_t *b, uint32_t *c) {
  uint32_t k = 1, other = 2;
  for (int t = 0; t < steps; t++) {
    mix(n, k, c, b);
    uint32_t *w = a; a = b; b = c; c = w;
    uint32_t kept = k; k = other; other = kept;
  }
  mix(n, k, a, b);
  return 10 * k + other;
}

/* The state repeats at first, but the counter is read. */
// args: n=37 u=random:n v=random:n
// run: steps=75 late=60
// run: steps=75 late=2
void changes_late(int n, int steps, int late, uint32_t *u, uint32_t *v) {
  for (int t = 0; t < steps; t++) {
    if (t % 2) mix(n, t < late ? 1 : 2, u, v);
    else mix(n, 3, v, u);
  }
}

/* The trips repeat only once `k` has stopped growing. */
// args: n=37 u=random:n v=random:n
// run: steps=300 most=9
// run: steps=300 most=1000
uint32_t settles(int n, int steps, uint32_t most, uint32_t *u, const uint32_t *v) {
  uint32_t k = 0;
  for (int t = 0; t < steps; t++) {
    if (k < most) k++;
    mix(n, k, u, v);
  }
  return k;
}

// args: n=37 u=random:n v=random:n table=random:steps
// run: steps=70 stop=33
// run resident: steps=70 stop=99
int breaks(int n, int steps, int stop, const uint32_t *table, uint32_t *u, const uint32_t *v) {
  int t = 0;
  while (t < steps) {
    mix(n, table[steps - 1 - t], u, v);
    if (t == stop) break;
    t++;
  }
  return t;
}

/* Every few trips the host reads what a launch wrote, and stores what the next one reads. */
// args: n=37 u=random:n v=random:n log=poison:steps
// run: steps=50 every=1
// run resident: steps=50 every=11
void probes(int n, int steps, int every, uint32_t *u, uint32_t *v, uint32_t *log) {
  for (int t = 0; t < steps; t++) {
    mix(n, 5, u, v);
    if (t % every == 0) {
      log[t] = u[3];
      v[4] += t;
    }
  }
}

/* A scalar comes from an array that only some trips write. */
// args: n=37 a=random:n b=random:n c=random:n
// run: steps=40
void feeds_back(int n, int steps, uint32_t *a, uint32_t *b, uint32_t *c) {
  for (int t = 0; t < steps; t++) {
    mix(n, a[0], c, b);
    uint32_t *w = a; a = b; b = c; c = w;
  }
}

// args: u=random:n v=random:n
// run: n=45 hold=1
// explain: not replayed ranges
// run: n=5 hold=9
void shrinks(int n, int hold, uint32_t *u, const uint32_t *v) {
  for (int t = 0; t < (n + 2) * hold; t++) mix(n - t / hold, t, u, v);
}

// args: n=37 u=random:n+1 v=random:n
// run: outer=9 inner=3
// run: outer=3 inner=45
void nests(int n, int outer, int inner, uint32_t *u, uint32_t *v) {
  for (int s = 0; s < outer; s++) {
    for (int t = 0; t < inner; t++) {
      mix(n, s, v, u);
      uint32_t *w = u; u = v; v = w;
    }
    for (int i = 1; i < n; i++) u[i] += u[i - 1];
  }
}

/* The second array is one element ahead on every other trip, which makes that loop serial. */
// args: n=37 u=random:n+1 v=random:n
// run: steps=21
void overlaps(int n, int steps, uint32_t *u, uint32_t *v) {
  uint32_t *target = v, *other = u + 1;
  for (int t = 0; t < steps; t++) {
    mix(n, 1, target, u);
    uint32_t *w = target; target = other; other = w;
  }
}

/* The window moves on at every trip, up to the end of its array. */
// args: n=8 u=random:n v=random:n+20
// run: steps=21
void slides(int n, int steps, uint32_t *u, const uint32_t *v) {
  for (int t = 0; t < steps; t++) mix(n, 1, u, v++);
}

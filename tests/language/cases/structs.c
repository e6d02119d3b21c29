/* Structs: as arguments, inside loops, and through helpers. */
#include <stdbool.h>
#include <stdint.h>

typedef struct { float x, y, z; } vec;
struct particle {
  char kind;
  vec at, speed;
  double mass;
  short near[3];
  bool is_fixed;
};
struct settings { int n; float dt; vec pull; float scale[4]; };
struct summary { long moved; double heaviest; };

static inline vec add(vec a, vec b) { return (vec){a.x + b.x, a.y + b.y, a.z + b.z}; }
static inline vec times(vec a, float s) { a.x *= s; a.y *= s; a.z *= s; return a; }
static void kick(struct particle *p, const vec *by) { p->speed = add(p->speed, *by); }

// args exact: s=random s.n=all(n) p=random:n out=poison:1
// run: n=0
// run: n=1003
// run large resident: n=100003
void particles(struct settings s, struct particle *p, struct summary *out) {
  long moved = 0;
  double heaviest = -2;
  s.dt /= 2;
  #pragma omp parallel for reduction(+:moved) reduction(max:heaviest)
  for (int i = 0; i < s.n; i++) {
    if (p[i].is_fixed) continue;
    const vec pull = times(s.pull, s.scale[p[i].kind & 3]);
    kick(&p[i], &pull);
    p[i].at = add(p[i].at, times(p[i].speed, s.dt));
    for (int k = 0; k < 3; k++) p[i].near[k] = p[i].near[k] / 2 + k;
    if (p[i].mass > heaviest) heaviest = p[i].mass;
    moved++;
  }
  *out = (struct summary){.heaviest = heaviest, .moved = moved};
}

// args: from=random:n to=poison:n order=permutation:n
// run: n=1003
// run: n=200 to=@from
void gather_whole_structs(int n, const int *order, struct particle *from, struct particle *to) {
  struct particle one;
  #pragma acc parallel loop private(one)
  for (int i = 0; i < n; i++) {
    one = from[order[i]];
    one.kind = i & 63;
    to[i] = one;
  }
}

// run: n=1003 x=random:n whole=poison:n
void bits_through_a_union(int n, const float *x, uint32_t *whole) {
  void *bytes = whole;
  #pragma omp parallel for
  for (int i = 0; i < n; i++) {
    union { float real; uint32_t whole; } bits = {x[i]};
    ((uint32_t *)bytes)[i] = bits.whole >> 9;
  }
}

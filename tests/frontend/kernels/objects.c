/* Arrays, structs, addresses and the module's variables. The functions are as in meaning.c. */
#include <math.h>
#include <stdalign.h>
#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>
#include <stdlib.h>
#include <string.h>

#define MIX(value) (h = h * 1000003 + (uint64_t)(long)(value))
#define MIX_ALL(array) for (size_t at = 0; at < sizeof array / sizeof *array; at++) MIX(array[at])

/* clang-format off */
#define CASE(name, ...) \
  long case_##name(int n, int m, int *a) { uint64_t h = 0; __VA_ARGS__; return h; }

typedef struct { short x, y; } pair;
struct body { char tag; double mass; pair at[2]; bool alive; };
struct wide { int head; long many[70]; pair tail; };
union bits { float real; uint32_t whole; unsigned char bytes[4]; };
struct vector { union { struct { int x, y, z; }; int all[3]; }; int w; };
typedef float spaced __attribute__((aligned(16)));
struct aligned { char c; spaced f; alignas(32) short s; char d __attribute__((aligned(4))); };
struct __attribute__((aligned(64))) line { float f[3]; };
#pragma pack(push, 8)
struct unchanged { char c; double d; };
#pragma pack(pop)

static uint64_t mix_body(uint64_t h, struct body b) {
  MIX(b.tag); MIX(b.mass); MIX(b.at[0].x); MIX(b.at[0].y); MIX(b.at[1].x); MIX(b.at[1].y);
  return MIX(b.alive);
}

CASE(layout,
  MIX(sizeof(struct body)); MIX(offsetof(struct body, at[1].y)); MIX(alignof(struct body));
  MIX(sizeof(struct aligned)); MIX(offsetof(struct aligned, f)); MIX(offsetof(struct aligned, s));
  MIX(offsetof(struct aligned, d)); MIX(sizeof(struct line[3])); MIX(sizeof(union bits));
  MIX(offsetof(struct vector, z)); MIX(sizeof(struct unchanged)); MIX(sizeof "a\0b" "\x41\101");
  enum { K = 3 }; struct local { char c[K]; }; { enum { K = 9 }; MIX(sizeof(struct local)); })

CASE(arrays,
  int t[2][3] = {{n, m}, {[2] = 7}}, u[] = {1, [4] = n, m}, flat[2][2] = {1, 2, 3}, big[99] = {m};
  MIX_ALL(t[0]); MIX_ALL(t[1]); MIX_ALL(u); MIX_ALL(flat[1]); MIX_ALL(big); int k = {n}; MIX(k))
CASE(variable_lengths,
  int rows = n + 4, t[rows][m + 3]; rows = 0;
  for (int i = 0; i < n + 4; i++) for (int j = 0; j < m + 3; j++) t[i][j] = a[i] * j;
  MIX(sizeof t); MIX_ALL(t[n + 3]))
CASE(fresh_in_each_iteration,
  for (int i = 0; i < n; i++) { int t[3] = {i}; t[i % 3] += a[i]; MIX_ALL(t); })
CASE(effects_in_a_list, int k = n, t[] = {k++, 5}, u[2] = {m, u[0] + 1}; MIX_ALL(t); MIX_ALL(u); MIX(k))
CASE(array_before_the_labels, switch (n) { int t[2]; case 1: t[0] = 1; default: t[1] = m; MIX(t[1]); })
CASE(strings,
  char s[] = "ab\n", room[6] = {"xy"}, exact[2] = "pq", rows[][3] = {"a", "bc"}; const char *p = "hello";
  MIX_ALL(s); MIX_ALL(room); MIX_ALL(exact); MIX_ALL(rows[1]); MIX("0123456789abcdef"[n & 15]);
  while (*p) MIX(*p++); MIX(__func__[5]))
CASE(large_const_table, const short t[40] = {1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11, 12, 13, 14, 15, 16, 17,
  18, 19, 20, 21, 22, 23, 24, 25, 26, 27, 28, 29, 30, 31, 32, 33, -34}; MIX_ALL(t); MIX(t[33]))

CASE(designators,
  struct body b = {.at[1].y = n, true, .mass = m}, c = {'c', 2, 3, 4, 5}, d = {.at = {{1, 2}, {3, 4}}, .at[0] = {9}};
  struct body all[] = {b, [2] = {.tag = 1}, c, [0].tag = 4}; struct vector v = {.y = n, m, .w = 1};
  h = mix_body(mix_body(mix_body(h, b), c), d); h = mix_body(mix_body(h, all[1]), all[3]);
  MIX(sizeof all); MIX_ALL(v.all); MIX(v.w))

static pair add(pair p, pair q) { return (pair){p.x + q.x, p.y + q.y}; }
static pair flipped(pair p) { short x = p.x; p.x = p.y; p.y = x; return p; }
static pair either(int c, pair p, pair q) { if (c > 1) return p; return c ? q : flipped(q); }
static int after_a_store(pair p, pair *same) { same->x = 99; return p.x; }
CASE(by_value,
  pair p = {n, m}, q = flipped(p); p = add(flipped(p), add(p, q)); q = p = either(n, p, q);
  MIX(after_a_store(q, &q)); MIX(p.x); MIX(p.y); MIX(q.x); MIX(flipped(p).y);
  p = (pair){p.y, p.x}; MIX(p.x); MIX(p.y))
CASE(large_copies,
  struct wide w = {n, {[69] = m}, {1, 2}}, all[2]; all[1] = w; w.many[69]++; all[0] = all[1];
  MIX_ALL(all[0].many); MIX(all[0].tail.y); MIX(all[0].head))
CASE(copy_that_moves_its_index,
  pair t[3] = {{1, 0}, {2, 7}, {0, 8}}; t[t[0].x - 1] = t[t[0].x]; MIX(t[0].x); MIX(t[0].y); MIX(t[1].y))
CASE(structs_in_the_callers_array,
  struct vector *v = (struct vector *)a + 2; v[1] = v[0]; v->all[n & 1] = v[3].z;
  for (struct vector *p = v; p < v + m; p++) p->w += p - v; MIX((int *)&v[2].w - a))
CASE(unions, union bits b = {n * 0.5f}, c = {.bytes = {1, m}}, d; d = b; MIX(d.whole); MIX(c.whole); MIX_ALL(b.bytes))

static void split(int v, int *high, int *low) { *high = v >> 2; if (low) *low = v & 3; }
static int stale(int value, int *same) { *same += 5; return value; }
static void swap(int **p, int **q) { int *t = *p; *p = *q; *q = t; }
static int first_of(const int *p, int **same) { ++*same; return *p; }
static int sum(int count, const int *p) { int s = 0; while (count--) s += *p++; return s; }
CASE(out_pointers, int high, low; split(n, &high, &low); split(m, &n, NULL); MIX(high); MIX(low); MIX(stale(n, &n)); MIX(n))
CASE(pointer_swaps, int *p = a, *q = a + 9; for (int i = 0; i < n; i++) { swap(&p, &q); *p += i; } MIX(first_of(p, &p)); MIX(p - a))
CASE(kept_addresses, int *p = n > m ? &n : &m; *p += 2; const int k = 4; MIX(n); MIX(m); MIX(sum(1, &k)); MIX(sum(2, (int[]){n, 3})))
CASE(counter_changed_through_a_pointer, int i, *p = &i; for (i = 0; i < n; i++) { MIX(i); *p += m > 2; })
CASE(bound_changed_by_a_helper, for (int i = 0; i < n; i++) { MIX(i); if (i == m) split(n, &n, NULL); })

static void clear(void *bytes, int count) { for (unsigned char *p = bytes; count--;) *p++ = 0; }
CASE(casts,
  unsigned char *bytes = (unsigned char *)a; char *odd = (char *)a + 1; clear(a + 3, m + 2); MIX(bytes[n + 3]);
  MIX(*(int *)(bytes + (n + 3) * sizeof(int))); MIX(*(int *)(odd + 4 * m + 11)); MIX(((int (*)[4])a)[2][1]);
  void *p = a + 2; MIX(p == a + n); MIX((int *)p - a); int x = n; MIX(((unsigned char *)&x)[1]))

static int calls, limit = 4;
int tentative[3], tentative[3];
extern int later[];
static const double third = 1.0 / 3, weights[][2] = {{1, 2}, [2][1] = 4.5};
static struct body bodies[2] = {{.mass = 3}, {'b', .at = {[1] = {5, 6}}}};
static int *cursor = &later[1], *to_limit = &limit;
static const char *const word = "word", letters[] = "xyz";
int later[] = {3, 1, 4, 1, 5};
static int next(void) { static int last = 10; calls++; return last += 3; }
static int unchanged_by_next(int value) { next(); return value; }
static int shrinking(void) { return --limit; }
CASE(variables, calls = 0; MIX(next()); MIX(unchanged_by_next(calls)); MIX(calls); tentative[n & 1] += m; MIX_ALL(tentative))
CASE(tables, MIX(third * 30); MIX(weights[2][1] * 2); MIX(weights[n & 1][m & 1]); MIX(sizeof weights); MIX(word[n & 3]); MIX_ALL(letters);
  bodies[0].mass += n; h = mix_body(mix_body(h, bodies[0]), bodies[1]))
CASE(address_constants, MIX(cursor[1]); cursor = later + (n & 1); *cursor += 1; MIX_ALL(later); { extern int later[]; MIX(later[4]); })
CASE(scalar_behind_a_pointer, limit = n; *to_limit += 2; MIX(limit))
CASE(condition_with_an_effect, limit = n; for (int i = 0; i < shrinking(); i++) MIX(i); MIX(limit))

#define COMPARE _Pragma("omp atomic compare capture")
CASE(compare_and_capture, int v = 0, r;
  COMPARE { v = a[0]; if (a[0] < n) { a[0] = n; } } MIX(v);
  COMPARE { if (a[1] == m) { a[1] = n; } v = a[1]; } MIX(v);
  COMPARE if (a[2] == m) { a[2] = n; } else { v = a[2]; } MIX(v);
  COMPARE { r = a[3] == m; if (r) { a[3] = n; } else { v = a[3]; } } MIX(v); MIX(r))

static int current(void) { return calls; }
static int bumped(void) { return ++calls; }
CASE(order_of_operands, calls = n & 1; int list[] = {calls, bumped(), current()}; MIX_ALL(list);
  MIX((a + current())[bumped() & 1]); MIX(fmod(current() + 20, bumped())); MIX(fmod(bumped() + 20, current())))

static const char *labels[] = {"copy", "", "triad", "tri"};
CASE(lists_of_strings, char *sides[2] = {"left", "right"}; MIX(labels[n & 3][0]); MIX(sides[m & 1][3]); MIX(strlen(labels[n & 3]));
  MIX(sizeof labels[0]); MIX(strlen(labels[2] + 1)))
#define SIGN(value) (((value) > 0) - ((value) < 0))
CASE(comparisons, MIX(SIGN(strcmp(labels[n & 3], labels[m & 3]))); MIX(SIGN(strncmp(labels[2], labels[m & 3], n & 7)));
  a[4] = a[0]; MIX(SIGN(memcmp(a, a + 4, n & 7))))
CASE(exponents, const double given[] = {0, 48.0 * n, 3e-320, -1, INFINITY, 0.5, 1e300, m}; int power = 9;
  MIX(fmin(frexp(given[n & 7], &power) * 0x1p53, 1e18)); MIX(power); MIX(frexpf(m * 0.3f, a) * 0x1p24f))

struct link { struct link *next; };
CASE(unused_and_unreachable, double **rows = NULL; long double wide; struct link head; (void)rows; (void)wide; (void)head;
  if (sizeof(int) == 2) { rows[0][0] = wide; } MIX(0 && head.next); MIX(1 || head.next); MIX((0 ? atof("2") : n) / 2 * 2))
/* clang-format on */

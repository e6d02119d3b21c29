/* Every function that is not static is long f(int n, int m, int a[256]), for small n and m. */
#include <float.h>
#include <limits.h>
#include <math.h>
#include <stdbool.h>
#include <stdint.h>
#include <stdlib.h>

#define MIX(value) (h = h * 1000003 + (uint64_t)(value))

/* clang-format off */
#define CASE(name, ...) \
  long case_##name(int n, int m, int *a) { uint64_t h = 0; __VA_ARGS__; return h; }

/* The values that a counter takes and ends with, with and without a break. */
#define LOOP(name, T, ...) CASE(name, T i; \
  for (__VA_ARGS__) MIX(i); \
  MIX(i); \
  for (__VA_ARGS__) { if (i == 2) continue; MIX(i); if (i == m) break; } \
  MIX(i))

/* A loop that only its break may end. */
#define ENDLESS(name, T, ...) CASE(name, T i; int trips = 0; \
  for (__VA_ARGS__) { MIX(i); if (++trips > 300) break; } \
  MIX(i))

LOOP(up, int, i = m; i < n; i++)
LOOP(up_to, int, i = 1; n >= i; i += 3)
LOOP(down, int, i = n; i > m; --i)
LOOP(down_to, long, i = n; i >= m; i = i - 2)
LOOP(by_variable, int, i = -2; i < n; i += abs(m) + 1)
LOOP(down_by_variable, int, i = n; i >= 0; i -= abs(m) + 1)
LOOP(no_trips_no_step, int, i = 3; i < m; i += m)
LOOP(until, int, i = 0; i != abs(n); i++)
LOOP(unsigned_up, unsigned, i = n; i < abs(m); i++)
LOOP(unsigned_down, unsigned, i = abs(n); i > m; i--)
LOOP(unsigned_adds_minus_one, unsigned, i = abs(n); i > 0; i += -1)
LOOP(unsigned_until, unsigned, i = abs(n) - 1; i != -1; i--)
LOOP(size_up, size_t, i = n; i < abs(m); i += 2)
LOOP(size_down, size_t, i = abs(n); i > m; i--)
LOOP(size_past_zero, size_t, i = abs(n) - 1; i < abs(n); i--)
LOOP(mixed_signs, int, i = n; i < (unsigned)abs(m); i++)
LOOP(mixed_signs_wide, int, i = n; i <= (size_t)abs(m); i++)
LOOP(narrow, short, i = n; i < 20; i += 3)
LOOP(narrow_wraps, uint8_t, i = 0; i < 255; i += 7)
LOOP(near_int_max, int, i = INT_MAX - 40; i < INT_MAX - 20 + n; i += 5)
LOOP(wide_span, int, i = INT_MIN; i < INT_MAX - (1 << 30); i += 1 << 30)
LOOP(two_counters, int, i = 0, h = 5; i < n; h += i, i++)
LOOP(start_uses_counter, int, i = n, i = i / 2; i < m; i++)
ENDLESS(size_max, size_t, i = 0; i < (size_t)n; i++)
ENDLESS(long_max, long, i = n; i <= LONG_MAX; i++)
ENDLESS(byte, uint8_t, i = n; i < 250 + m; i++)
ENDLESS(odd_unsigned, unsigned, i = n; i > 0; i -= 2)
ENDLESS(unsigned_to, unsigned, i = -9; i <= (unsigned)n; i++)
ENDLESS(any_step, int, i = 0; i < n; i += m)
ENDLESS(mixed_down, int, i = n; i > 0u; i -= 2)

CASE(bound_in_memory, a[0] = n; for (int i = 0; i < a[0]; i++) a[i % 2] -= 1, MIX(i))
CASE(pointer_loop, int *p, *end = a + 20 + n; for (p = a + 4 + m; p < end; p += 2) *p += 1;
     MIX(p - a); for (p = end; p != a; p--) MIX(*p); MIX(p == a))
CASE(while_loops, while (n-- > 0) { if (n == m) continue; MIX(n); }
     do { MIX(m); if (m == 6) break; if (m & 1) continue; h++; } while (++m < 9); MIX(n))

CASE(literals, MIX(sizeof 2147483648); MIX(sizeof 0x80000000); MIX(-0x80000000); MIX(-2147483648);
     MIX(017 + 0b11); MIX(-1ul / 3); MIX('\377'); MIX('\n' + '\x41' + '\0' + '\''); MIX(sizeof 'a');
     MIX(0.1f == 0.1); MIX(0x1.8p3); MIX(1e999 > DBL_MAX); MIX(16777217.0000000001f); MIX(.5e1))
CASE(promotions, uint8_t b = n; int8_t c = n * 40; uint16_t w = m; bool t = n; MIX(~b); MIX(-w);
     MIX(b << 20); MIX(c >> 1L); MIX(n < 1u); MIX(n < 1L + 0u); MIX(n / 2u); MIX(n % 5);
     MIX(b += 250); MIX(c /= 2u); MIX(t++); MIX(t); MIX(t -= 1); MIX(m ? n : 1u); MIX(sizeof(b + b));
     MIX((long)(n *= 1.5)); MIX((bool)0.1); MIX((long)((float)m / 7 * 1e9)); MIX(!m + !!n))
CASE(sequencing, int k = 3, j = a[k++]; MIX(j); MIX(n > 0 && k++ > 0); MIX(m > 0 || --k);
     MIX(n & 1 ? k++ : (k = 9, k + 1)); MIX(k); MIX(a[1] = a[2] += 4); MIX(a[k]++); MIX(--a[k]);
     MIX(sizeof(k++)); MIX(k); n ? a[0]++ : a[1]--; MIX(m && 100 / m); MIX(2[a]))
CASE(pointers, int *p = a, *q = &a[9], *t = NULL; MIX(!t); if (n > 0) { t = p; p = q; q = t; }
     *p++ = 1; *--p += 2; q[1] = 3; t = m > 1 ? p : m ? q + 3 : NULL; if (t) *t = 7;
     MIX(p < q); MIX(q - p); MIX(t == NULL); MIX(*(int *)(void *)q))
CASE(array_types, int w = abs(m) + 2; typedef int row[w]; row *rows = (row *)a; w = 99;
     int (*cube)[3][4] = (void *)a; rows[2][1] = 50; cube[1][2][3] = 60; MIX(sizeof *rows);
     MIX(sizeof cube[0]); MIX(&rows[3] - rows); MIX(***++cube); MIX(*rows[1]); MIX((*cube)[1] - a))
CASE(library, double x = n / 2.0; MIX(lround(x)); MIX(lrintf(x)); MIX(labs(n)); MIX(isnan(x / m) != 0);
     MIX(isinf(x / m) != 0); MIX(isfinite(x / m) != 0); MIX(signbit(-x) != 0); MIX(isnormal(x) != 0);
     MIX((long)scalbn(x, 3)); MIX(sqrtf(abs(n)) * 1e6); MIX(M_PI * 1e15); MIX(-INFINITY < -FLT_MAX);
     MIX(NAN != NAN); MIX(1 + FLT_EPSILON > 1); MIX((long)nearbyint(x)); MIX(abs(-2.5)))

CASE(switches, for (int i = -1; i < n; i++) {
  switch (i + m) {
  case 0: MIX(1);
  case 1: case 2: MIX(2); if (i == 1) break; MIX(3);
  default: MIX(4); if (i & 1) continue;
  case 5: { MIX(5); m++; break; }
  case 7: switch (i) { case 3: return -1; case 4: break; default: MIX(6); }
  case 9: while (1) { MIX(7); break; }
  }
  MIX(8);
})
CASE(exits, for (int i = 0; i < n; i++) {
  if (a[i] > 0) { if (a[i] > 9) continue; MIX(1); if (a[i] == 3) break; }
  for (int j = 0; j < m; j++) { if (a[i + j] == 14) return h; if (j > i) break; MIX(j); }
  do { if (a[i] < -4) break; MIX(2); } while (0);
  MIX(3);
})
/* clang-format on */

enum colour { RED, GREEN = 5, BLUE };
typedef enum { BELOW = -1, ABOVE = BLUE + 1 } side;
static const double kScale = BLUE / 4.0;

long case_constants(int n, int m, int *a) {
  enum colour colour = RED;
  side where = BELOW;
  enum { LOCAL = ABOVE * 2 };
  const int twice = 2 * LOCAL;
  _Static_assert(LOCAL == 14, "enumerators count on");
  {
    int side = 3;
    a[0] = side * n;
  }
  return (colour - 1 < 0) + 2 * (where < 0) + twice * kScale * m;
}

static int find(const int *values, int count, int wanted) {
  for (int i = 0; i < count; i++) {
    if (values[i] == wanted) {
      return i;
    }
  }
  return -1;
}
static inline int clamp(int x, int low, int high) { return x < low ? low : x > high ? high : x; }
static int bump(int *counter) { return ++*counter; }
static int after_bump(int old, int *counter) { return bump(counter) * 100 + old; }
static int *row_of(int *base, int row) { return base + 8 * row; }
static uint8_t narrowed(short x) { return x; }
static void fill(int width, int grid[][width], int rows, int *count) {
  while (rows-- > 0) {
    grid[rows][width - 1] = rows;
    if (count) {
      ++*count;
    }
  }
}
static int limit(int n) {
  int half = n / 2;
  return half + 1;
}

long case_calls(int n, int m, int *a) {
  uint64_t h = 0;
  MIX(find(a + 3, n, m));
  MIX(clamp(a[clamp(n, 0, 5)], -2, m));
  MIX(n > 0 && bump(&a[1]));
  MIX(after_bump(a[2], a + 2));
  MIX(narrowed(n * 30000));
  MIX(clamp(n++, 0, 3));
  row_of(a, 2)[1] = 77;
  fill(3, (int(*)[3])(a + 40), n, NULL);
  fill(2, (int(*)[2])row_of(a, a[0] + 10), m, a);
  for (int i = 0; i < limit(n); i++) {
    MIX(i);
  }
  return h + n;
}

long case_directives(int n, int m, int *a) {
  uint64_t h = 0;
  int v = 0;
#pragma omp parallel for
  for (unsigned i = abs(n); i != -1; i--) {
#pragma omp atomic
    a[a[i] + 100] -= a[i];
  }
#pragma omp atomic capture
  v = a[0] *= m;
  MIX(v);
#pragma omp atomic capture
  {
    v = a[1];
    a[1] = n;
  }
  MIX(v);
#pragma omp atomic capture
  {
    n = 5 - n;
    v = n;
  }
#pragma omp atomic write
  a[2] = a[3] + v;
#pragma omp atomic compare
  if (a[4] < m) {
    a[4] = m;
  }
  if (m > 1)
#pragma omp flush
    h++;
  return h;
}

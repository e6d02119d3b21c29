/* What stands for primitives.h when gcc builds an application with OpenMP: a stable radix sort of
   keys that are not negative, on every thread. It takes only as many passes as the keys need. */
#include <omp.h>
#include <stdlib.h>
#include <string.h>

enum { DIGIT_BITS = 9, DIGITS = 1 << DIGIT_BITS };

static void sort_by_digit(int n, int shift, const int *keys, const int *values, int *to_keys,
                          int *to_values) {
  int places[omp_get_max_threads()][DIGITS];
  #pragma omp parallel
  {
    int *own = places[omp_get_thread_num()];
    memset(own, 0, sizeof places[0]);
    #pragma omp for schedule(static)
    for (int i = 0; i < n; i++) own[keys[i] >> shift & (DIGITS - 1)]++;
    #pragma omp single
    for (int digit = 0, total = 0; digit < DIGITS; digit++)
      for (int thread = 0; thread < omp_get_num_threads(); thread++) {
        const int count = places[thread][digit];
        places[thread][digit] = total;
        total += count;
      }
    #pragma omp for schedule(static)
    for (int i = 0; i < n; i++) {
      const int place = own[keys[i] >> shift & (DIGITS - 1)]++;
      to_keys[place] = keys[i];
      to_values[place] = values[i];
    }
  }
}

static void pp_array_sort_by_key(int n, int *keys, int *values) {
  static int *spare, room;
  if (room < n) {
    spare = realloc(spare, 2 * sizeof(int) * n);
    room = n;
  }
  int bits = 0;
  #pragma omp parallel for reduction(| : bits)
  for (int i = 0; i < n; i++) bits |= keys[i];
  for (int shift = 0; shift < 31 && bits >> shift != 0; shift += 2 * DIGIT_BITS) {
    sort_by_digit(n, shift, keys, values, spare, spare + n);
    sort_by_digit(n, shift + DIGIT_BITS, spare, spare + n, keys, values);
  }
}

/* Serial sorting and searching. Programs use only primitives.h. */
#ifndef PERFPORT_SERIAL_SORTING_H
#define PERFPORT_SERIAL_SORTING_H

#include <perfport/serial/elements.h>

/* NOLINTBEGIN(modernize-use-nullptr): it is C too */

/* An unsigned integer that is ordered as the element is, ties included. */
static inline uint64_t pp_serial_rank(pp_serial_array array, int64_t i) {
  const uint64_t sign = (uint64_t)1 << 63;
  pp_serial_value x = pp_serial_get(array, i);
  if (array.kind != PP_SERIAL_FLOATING) {
    return array.kind == PP_SERIAL_SIGNED ? x.bits ^ sign : x.bits;
  }
  memcpy(&x.bits, &x.real, sizeof x.bits);
  return pp_serial_is_nan(x) ? UINT64_MAX : x.real < 0 ? ~x.bits : x.bits | sign;
}

/* One pass of a radix sort: moves keys and values, stably, into the order of a byte of the ranks.
 */
static inline void pp_serial_sort_by_byte(int64_t n, const pp_serial_array from[2],
                                          const pp_serial_array to[2], uint64_t flip, int shift) {
  int64_t starts[257] = {0};
  for (int64_t i = 0; i < n; i++) {
    starts[((pp_serial_rank(from[0], i) ^ flip) >> shift & 255) + 1]++;
  }
  for (int byte = 0; byte < 256; byte++) {
    starts[byte + 1] += starts[byte];
  }
  for (int64_t i = 0; i < n; i++) {
    const int64_t place = starts[(pp_serial_rank(from[0], i) ^ flip) >> shift & 255]++;
    pp_serial_copy(to[0], place, from[0], i);
    if (from[1].size) {
      pp_serial_copy(to[1], place, from[1], i);
    }
  }
}

/* There are no values if their size is zero. */
static inline void pp_serial_sort_by_key(int64_t n, pp_serial_array keys, pp_serial_array values,
                                         bool is_descending) {
  if (n < 2) {
    return;
  }
  uint64_t varying = 0;
  for (int64_t i = 1; i < n; i++) {
    varying |= pp_serial_rank(keys, i) ^ pp_serial_rank(keys, 0);
  }
  char* spare = (char*)pp_serial_allocate(n, keys.size + values.size);
  pp_serial_array sides[2][2] = {{keys, values}, {keys, values}};
  sides[1][0].data = spare;
  sides[1][1].data = spare + n * keys.size;
  int side = 0;
  for (int shift = 0; shift < 64; shift += 8) {
    if (varying >> shift & 255) {
      pp_serial_sort_by_byte(n, sides[side], sides[!side], is_descending ? UINT64_MAX : 0, shift);
      side = !side;
    }
  }
  for (int k = 0; side == 1 && k < (values.size ? 2 : 1); k++) {
    memcpy(sides[0][k].data, sides[1][k].data, (size_t)(n * sides[0][k].size));
  }
  free(spare);
}

static inline void pp_serial_sort(int64_t n, pp_serial_array keys, bool is_descending) {
  const pp_serial_array no_values = {NULL, 0, PP_SERIAL_SIGNED};
  pp_serial_sort_by_key(n, keys, no_values, is_descending);
}

static inline void pp_serial_search(int64_t n, pp_serial_array sorted, int64_t m,
                                    pp_serial_array needles, pp_serial_array indices,
                                    bool is_upper) {
  pp_serial_require(indices.kind != PP_SERIAL_FLOATING, "indices must be integers");
  void* sorted_copy = pp_serial_protect(n, &sorted, m, indices);
  void* needles_copy = pp_serial_protect(m, &needles, m, indices);
  for (int64_t i = 0; i < m; i++) {
    const uint64_t needle = pp_serial_rank(needles, i);
    int64_t low = 0;
    int64_t high = n;
    while (low < high) {
      const int64_t middle = low + (high - low) / 2;
      const uint64_t rank = pp_serial_rank(sorted, middle);
      if (rank < needle || (is_upper && rank == needle)) {
        low = middle + 1;
      } else {
        high = middle;
      }
    }
    pp_serial_set(indices, i, pp_serial_integer((uint64_t)low));
  }
  free(sorted_copy);
  free(needles_copy);
}

/* NOLINTEND(modernize-use-nullptr) */

#endif

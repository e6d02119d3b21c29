/* Serial filling, counting, selecting and indexing. Programs use only primitives.h. */
#ifndef PERFPORT_SERIAL_ARRAYS_H
#define PERFPORT_SERIAL_ARRAYS_H

#include <perfport/serial/elements.h>

static inline void pp_serial_fill(int64_t n, pp_serial_value value, pp_serial_array output) {
  for (int64_t i = 0; i < n; i++) {
    pp_serial_set(output, i, value);
  }
}

/* Philox4x32-10, of Salmon, Moraes, Dror and Shaw (SC 2011). */
static inline void pp_serial_philox(uint64_t seed, uint64_t block, uint32_t words[4]) {
  uint32_t key[2] = {(uint32_t)seed, (uint32_t)(seed >> 32)};
  words[0] = (uint32_t)block;
  words[1] = (uint32_t)(block >> 32);
  words[2] = words[3] = 0;
  for (int turn = 0; turn < 10; turn++) {
    const uint64_t low = (uint64_t)0xD2511F53u * words[0];
    const uint64_t high = (uint64_t)0xCD9E8D57u * words[2];
    words[0] = (uint32_t)(high >> 32) ^ words[1] ^ key[0];
    words[1] = (uint32_t)high;
    words[2] = (uint32_t)(low >> 32) ^ words[3] ^ key[1];
    words[3] = (uint32_t)low;
    key[0] += 0x9E3779B9u;
    key[1] += 0xBB67AE85u;
  }
}

static inline void pp_serial_random(int64_t n, uint64_t seed, uint64_t first,
                                    pp_serial_array output) {
  const uint64_t per_block = output.size == 4 ? 4 : 2;
  uint32_t words[4] = {0, 0, 0, 0};
  for (int64_t i = 0; i < n; i++) {
    const uint64_t element = first + (uint64_t)i;
    const uint64_t k = element % per_block;
    if (i == 0 || k == 0) {
      pp_serial_philox(seed, element / per_block, words);
    }
    pp_serial_value x;
    if (output.size == 4) {
      x.bits = words[k];
      x.real = (double)(x.bits >> 8) / (double)(1 << 24);
    } else {
      x.bits = words[2 * k] | (uint64_t)words[2 * k + 1] << 32;
      x.real = (double)(x.bits >> 11) / (double)((uint64_t)1 << 53);
    }
    pp_serial_set(output, i, x);
  }
}

/* The bin of `x`, or -1. */
static inline int64_t pp_serial_bin(pp_serial_array type, pp_serial_value x, pp_serial_value lower,
                                    pp_serial_value width, int64_t bins) {
  if (type.kind != PP_SERIAL_FLOATING) {
    const uint64_t bin = (x.bits - lower.bits) / width.bits;
    return !pp_serial_less(type, x, lower) && bin < (uint64_t)bins ? (int64_t)bin : -1;
  }
  const double above = pp_serial_add(type, x, pp_serial_real(-lower.real)).real;
  const double place = pp_serial_narrow(type, pp_serial_real(above / width.real)).real;
  return place >= 0 && place < (double)bins ? (int64_t)place : -1;
}

static inline void pp_serial_histogram(int64_t n, pp_serial_array input, pp_serial_value lower,
                                       pp_serial_value width, int64_t bins,
                                       pp_serial_array counts) {
  pp_serial_require(counts.kind != PP_SERIAL_FLOATING, "counts must be integers");
  pp_serial_require(pp_serial_less(input, pp_serial_integer(0), width),
                    "the bins' width must be positive");
  void* copy = pp_serial_protect(n, &input, bins, counts);
  pp_serial_fill(bins, pp_serial_integer(0), counts);
  for (int64_t i = 0; i < n && bins > 0; i++) {
    const int64_t bin = pp_serial_bin(input, pp_serial_get(input, i), lower, width, bins);
    if (bin >= 0) {
      pp_serial_set(counts, bin, pp_serial_integer(pp_serial_get(counts, bin).bits + 1));
    }
  }
  free(copy);
}

static inline int64_t pp_serial_select(int64_t n, pp_serial_array input, pp_serial_array flags,
                                       pp_serial_array output) {
  void* input_copy = pp_serial_protect(n, &input, n, output);
  void* flags_copy = pp_serial_protect(n, &flags, n, output);
  int64_t kept = 0;
  for (int64_t i = 0; i < n; i++) {
    if (!pp_serial_is_zero(pp_serial_get(flags, i))) {
      pp_serial_copy(output, kept++, input, i);
    }
  }
  free(input_copy);
  free(flags_copy);
  return kept;
}

static inline int64_t pp_serial_select_if(int64_t n, pp_serial_array input,
                                          pp_serial_operator predicate, pp_serial_value parameter,
                                          pp_serial_array output) {
  void* copy = pp_serial_protect(n, &input, n, output);
  int64_t kept = 0;
  for (int64_t i = 0; i < n; i++) {
    if (!pp_serial_is_zero(predicate.call(&predicate, pp_serial_get(input, i), parameter))) {
      pp_serial_copy(output, kept++, input, i);
    }
  }
  free(copy);
  return kept;
}

static inline void pp_serial_gather(int64_t n, pp_serial_array input, int64_t m,
                                    pp_serial_array indices, pp_serial_array output) {
  void* input_copy = pp_serial_protect(n, &input, m, output);
  void* indices_copy = pp_serial_protect(m, &indices, m, output);
  for (int64_t i = 0; i < m; i++) {
    pp_serial_copy(output, i, input, pp_serial_index(indices, i, n));
  }
  free(input_copy);
  free(indices_copy);
}

static inline void pp_serial_scatter(int64_t n, pp_serial_array input, pp_serial_array indices,
                                     int64_t m, pp_serial_array output) {
  void* input_copy = pp_serial_protect(n, &input, m, output);
  void* indices_copy = pp_serial_protect(n, &indices, m, output);
  for (int64_t i = 0; i < n; i++) {
    pp_serial_copy(output, pp_serial_index(indices, i, m), input, i);
  }
  free(input_copy);
  free(indices_copy);
}

#endif

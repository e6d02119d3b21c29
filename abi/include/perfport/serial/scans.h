/* Serial reductions and scans, whole or by runs of keys. Programs use only primitives.h. */
#ifndef PERFPORT_SERIAL_SCANS_H
#define PERFPORT_SERIAL_SCANS_H

#include <perfport/serial/elements.h>

/* NOLINTBEGIN(modernize-use-nullptr): it is C too */

static inline void pp_serial_check_operator(pp_serial_array type, pp_serial_operator op) {
  pp_serial_require(type.kind != PP_SERIAL_FLOATING || op.kind < PP_OPERATOR_BIT_AND,
                    "an operator on bits needs integers");
}

static inline pp_serial_value pp_serial_reduce(int64_t n, pp_serial_array input,
                                               pp_serial_operator op, pp_serial_value total) {
  pp_serial_check_operator(input, op);
  for (int64_t i = 0; i < n; i++) {
    total = pp_serial_apply(input, &op, total, pp_serial_get(input, i));
  }
  return total;
}

static inline int64_t pp_serial_arg_extreme(int64_t n, pp_serial_array input, int op) {
  int64_t best = n > 0 ? 0 : -1;
  for (int64_t i = 1; i < n; i++) {
    if (pp_serial_beats(input, op, pp_serial_get(input, best), pp_serial_get(input, i))) {
      best = i;
    }
  }
  return best;
}

/* Keys that make one run of everything. */
static inline pp_serial_array pp_serial_no_keys(void) {
  const pp_serial_array none = {NULL, 0, PP_SERIAL_SIGNED};
  return none;
}

static inline bool pp_serial_starts_run(pp_serial_array keys, int64_t i) {
  return i == 0 ||
         (keys.size && !pp_serial_equal(pp_serial_get(keys, i - 1), pp_serial_get(keys, i)));
}

static inline void pp_serial_scan(int64_t n, pp_serial_array keys, pp_serial_array input,
                                  pp_serial_operator op, bool is_exclusive, pp_serial_value initial,
                                  pp_serial_array output) {
  pp_serial_check_operator(input, op);
  void* keys_copy = pp_serial_protect(n, &keys, n, output);
  void* input_copy = input.data == output.data ? NULL : pp_serial_protect(n, &input, n, output);
  pp_serial_value total = initial;
  for (int64_t i = 0; i < n; i++) {
    const pp_serial_value x = pp_serial_get(input, i);
    const bool starts = pp_serial_starts_run(keys, i);
    const pp_serial_value before = starts ? initial : total;
    total = starts && !is_exclusive ? x : pp_serial_apply(input, &op, before, x);
    pp_serial_set(output, i, is_exclusive ? before : total);
  }
  free(keys_copy);
  free(input_copy);
}

static inline int64_t pp_serial_unique(int64_t n, pp_serial_array input, pp_serial_array output) {
  void* copy = pp_serial_protect(n, &input, n, output);
  int64_t runs = 0;
  for (int64_t i = 0; i < n; i++) {
    if (pp_serial_starts_run(input, i)) {
      pp_serial_copy(output, runs++, input, i);
    }
  }
  free(copy);
  return runs;
}

static inline int64_t pp_serial_reduce_by_key(int64_t n, pp_serial_array keys,
                                              pp_serial_array values, pp_serial_operator op,
                                              pp_serial_array output_keys,
                                              pp_serial_array output_values) {
  pp_serial_check_operator(values, op);
  void* copies[4];
  copies[0] = pp_serial_protect(n, &keys, n, output_keys);
  copies[1] = pp_serial_protect(n, &keys, n, output_values);
  copies[2] = pp_serial_protect(n, &values, n, output_keys);
  copies[3] = pp_serial_protect(n, &values, n, output_values);
  int64_t runs = 0;
  pp_serial_value total = {0, 0};
  for (int64_t i = 0; i < n; i++) {
    const pp_serial_value x = pp_serial_get(values, i);
    if (pp_serial_starts_run(keys, i)) {
      pp_serial_copy(output_keys, runs++, keys, i);
      total = x;
    } else {
      total = pp_serial_apply(values, &op, total, x);
    }
    pp_serial_set(output_values, runs - 1, total);
  }
  for (int k = 0; k < 4; k++) {
    free(copies[k]);
  }
  return runs;
}

/* NOLINTEND(modernize-use-nullptr) */

#endif

/* Parallel algorithms for kernel files, to be called from their sequential code.
 *
 * Under perfport each call runs on a device. Under any other C11 or C++11 compiler it runs the
 * plain code of serial/, which needs no library and defines what the call means.
 *
 * Each has the contract of its namesake in algorithms.h. Elements are int, long or long long,
 * signed or unsigned, float or double. A length, as `n`, counts the elements of the arrays after
 * it, and is taken as 0 if it is negative. Scalars are converted to the elements' type, as by an
 * assignment. Each argument is evaluated once. An output may overlap any input, but no other
 * output.
 */
#ifndef PERFPORT_PRIMITIVES_H
#define PERFPORT_PRIMITIVES_H

#include <perfport/serial/algebra.h>
#include <perfport/serial/arrays.h>
#include <perfport/serial/scans.h>
#include <perfport/serial/sorting.h>
#include <perfport/serial/typed.h>

/* An `op` is PP_OPERATOR_SUM or another of operators.h, or the name of an associative function
 * `T f(T left, T right)`. */

/* ---- Filling ---- */

#define pp_array_fill(n, value, output) \
  pp_serial_fill(n, PP_SERIAL_VALUE(output, value), PP_SERIAL_OUT(output, output))

/* Elements `first` and on of the stream of `seed`. Floats are in [0, 1). */
#define pp_array_random(n, seed, first, output) \
  pp_serial_random(n, seed, first, PP_SERIAL_OUT(output, output))

/* ---- Reductions and scans ---- */

/* Returns initial op input[0] op input[1] ... */
#define pp_array_reduce(n, input, op, initial)                                                     \
  PP_SERIAL_RESULT(input, pp_serial_reduce(n, PP_SERIAL_IN(input, input), PP_SERIAL_OP(input, op), \
                                           PP_SERIAL_VALUE(input, initial)))

/* Each returns an int64_t, which is -1 if there are no elements. */
#define pp_array_arg_min(n, input) \
  pp_serial_arg_extreme(n, PP_SERIAL_IN(input, input), PP_OPERATOR_MIN)
#define pp_array_arg_max(n, input) \
  pp_serial_arg_extreme(n, PP_SERIAL_IN(input, input), PP_OPERATOR_MAX)

#define pp_array_inclusive_scan(n, input, op, output)                                         \
  pp_serial_scan(n, pp_serial_no_keys(), PP_SERIAL_IN(input, input), PP_SERIAL_OP(input, op), \
                 false, PP_SERIAL_VALUE(input, 0), PP_SERIAL_OUT(input, output))
#define pp_array_exclusive_scan(n, input, op, initial, output)                                \
  pp_serial_scan(n, pp_serial_no_keys(), PP_SERIAL_IN(input, input), PP_SERIAL_OP(input, op), \
                 true, PP_SERIAL_VALUE(input, initial), PP_SERIAL_OUT(input, output))

/* The same, starting anew in each run of equal keys. */
#define pp_array_inclusive_segmented_scan(n, keys, input, op, output)                              \
  pp_serial_scan(n, PP_SERIAL_IN(keys, keys), PP_SERIAL_IN(input, input), PP_SERIAL_OP(input, op), \
                 false, PP_SERIAL_VALUE(input, 0), PP_SERIAL_OUT(input, output))
#define pp_array_exclusive_segmented_scan(n, keys, input, op, initial, output)                     \
  pp_serial_scan(n, PP_SERIAL_IN(keys, keys), PP_SERIAL_IN(input, input), PP_SERIAL_OP(input, op), \
                 true, PP_SERIAL_VALUE(input, initial), PP_SERIAL_OUT(input, output))

/* Each of the `bins` integers counts[b] is how many x have floor((x - lower) / width) == b. */
#define pp_array_histogram(n, input, lower, width, bins, counts)                    \
  pp_serial_histogram(n, PP_SERIAL_IN(input, input), PP_SERIAL_VALUE(input, lower), \
                      PP_SERIAL_VALUE(input, width), bins, PP_SERIAL_OUT(counts, counts))

/* ---- Compaction. Each returns, as an int64_t, how many elements it kept. ---- */

/* Flags may also be bools or chars. */
#define pp_array_select(n, input, flags, output)                          \
  pp_serial_select(n, PP_SERIAL_IN(input, input), PP_SERIAL_FLAGS(flags), \
                   PP_SERIAL_OUT(input, output))

/* `predicate` names a function `int f(T element)`. */
#define pp_array_select_if(n, input, predicate, output)                                            \
  pp_serial_select_if(n, PP_SERIAL_IN(input, input),                                               \
                      PP_SERIAL_AS(predicate_of_one, input, predicate), PP_SERIAL_VALUE(input, 0), \
                      PP_SERIAL_OUT(input, output))

/* `predicate` names a function `int f(T element, T parameter)`. */
#define pp_array_select_if_with(n, input, predicate, parameter, output) \
  pp_serial_select_if(n, PP_SERIAL_IN(input, input),                    \
                      PP_SERIAL_AS(predicate_of_two, input, predicate), \
                      PP_SERIAL_VALUE(input, parameter), PP_SERIAL_OUT(input, output))

#define pp_array_unique(n, input, output) \
  pp_serial_unique(n, PP_SERIAL_IN(input, input), PP_SERIAL_OUT(input, output))

#define pp_array_reduce_by_key(n, keys, values, op, output_keys, output_values)       \
  pp_serial_reduce_by_key(n, PP_SERIAL_IN(keys, keys), PP_SERIAL_IN(values, values),  \
                          PP_SERIAL_OP(values, op), PP_SERIAL_OUT(keys, output_keys), \
                          PP_SERIAL_OUT(values, output_values))

/* ---- Sorting and searching ---- */

/* In place, and stable in either order. */
#define pp_array_sort(n, keys) pp_serial_sort(n, PP_SERIAL_OUT(keys, keys), false)
#define pp_array_sort_descending(n, keys) pp_serial_sort(n, PP_SERIAL_OUT(keys, keys), true)
#define pp_array_sort_by_key(n, keys, values) \
  pp_serial_sort_by_key(n, PP_SERIAL_OUT(keys, keys), PP_SERIAL_OUT(values, values), false)
#define pp_array_sort_by_key_descending(n, keys, values) \
  pp_serial_sort_by_key(n, PP_SERIAL_OUT(keys, keys), PP_SERIAL_OUT(values, values), true)

/* indices[i] = how many of `sorted` are less than needles[i]; for the upper bound, no greater. */
#define pp_array_lower_bound(n, sorted, m, needles, indices)                          \
  pp_serial_search(n, PP_SERIAL_IN(sorted, sorted), m, PP_SERIAL_IN(sorted, needles), \
                   PP_SERIAL_OUT(indices, indices), false)
#define pp_array_upper_bound(n, sorted, m, needles, indices)                          \
  pp_serial_search(n, PP_SERIAL_IN(sorted, sorted), m, PP_SERIAL_IN(sorted, needles), \
                   PP_SERIAL_OUT(indices, indices), true)

/* ---- Indexing. The serial code and "reference" check indices; devices trust them. ---- */

/* output[i] = input[indices[i]] */
#define pp_array_gather(n, input, m, indices, output)                                \
  pp_serial_gather(n, PP_SERIAL_IN(input, input), m, PP_SERIAL_IN(indices, indices), \
                   PP_SERIAL_OUT(input, output))

/* output[indices[i]] = input[i] */
#define pp_array_scatter(n, input, indices, m, output)                                \
  pp_serial_scatter(n, PP_SERIAL_IN(input, input), PP_SERIAL_IN(indices, indices), m, \
                    PP_SERIAL_OUT(input, output))

/* ---- Linear algebra. Dense matrices lie row after row. ---- */

/* y = alpha a x + beta y, where `a` is rows by columns. */
#define pp_array_gemv(rows, columns, alpha, a, x, beta, y) \
  pp_array_gemm(rows, 1, columns, alpha, a, x, beta, y)

/* c = alpha a b + beta c, where `a` is rows by depth and `b` is depth by columns. */
#define pp_array_gemm(rows, columns, depth, alpha, a, b, beta, c)                            \
  pp_serial_packed_gemm(rows, columns, depth, PP_SERIAL_VALUE(c, alpha), PP_SERIAL_IN(c, a), \
                        PP_SERIAL_IN(c, b), PP_SERIAL_VALUE(c, beta), PP_SERIAL_OUT(c, c))

/* Element (i, j) of `a` is a[i * a_row + j * a_column], and so on. No stride is negative. */
#define pp_array_gemm_strided(rows, columns, depth, alpha, a, a_row, a_column, b, b_row, b_column, \
                              beta, c, c_row, c_column)                                            \
  pp_serial_gemm(rows, columns, depth, PP_SERIAL_VALUE(c, alpha),                                  \
                 pp_serial_matrix_of(PP_SERIAL_IN(c, a), a_row, a_column),                         \
                 pp_serial_matrix_of(PP_SERIAL_IN(c, b), b_row, b_column),                         \
                 PP_SERIAL_VALUE(c, beta),                                                         \
                 pp_serial_matrix_of(PP_SERIAL_OUT(c, c), c_row, c_column))

/* y = alpha a x + beta y, where `a` is rows by columns. Its row i has the `indices` and `values`
 * from offsets[i] to below offsets[i + 1], and offsets[rows] is `entries`. */
#define pp_array_spmv(rows, columns, entries, alpha, offsets, indices, values, x, beta, y) \
  pp_serial_spmv(rows, columns, entries, PP_SERIAL_VALUE(y, alpha),                        \
                 PP_SERIAL_IN(offsets, offsets), PP_SERIAL_IN(offsets, indices),           \
                 PP_SERIAL_IN(y, values), PP_SERIAL_IN(y, x), PP_SERIAL_VALUE(y, beta),    \
                 PP_SERIAL_OUT(y, y))

#endif

/* Parallel algorithms on any device. Part of libperfport-compiler; core.h's rules on errors,
 * ownership and threads hold here too. Kernel files call them through primitives.h instead.
 *
 * Arrays are pp_values: host memory, which has its results when the call returns, or buffers, which
 * stay where they were last used, and whose work may still be in flight. Elements are 32- or 64-bit
 * integers or floats, and indices and counts are integers of those sizes that can hold them. An
 * output has the type and the length of its input, unless the function says otherwise.
 *
 * Overlap. An output may overlap any input: the result is as if every input had been read first.
 * Two outputs may not overlap. A call has its host arrays to itself, from the first element to the
 * last, gaps included: another thread's call may share one only if both read the very same bytes.
 *
 * Scalars of any type are taken if the elements' type holds their value; to a floating type they
 * are rounded. Integer arithmetic wraps around. Floating sums and products are grouped in any way.
 *
 * Order. Floats are ordered by value, so -0.0 ties with 0.0. NaNs tie with each other, and are
 * greater than every number. Equality is C's, under which a NaN equals nothing.
 */
#ifndef PERFPORT_ALGORITHMS_H
#define PERFPORT_ALGORITHMS_H

#include <perfport/compiler.h>
#include <perfport/operators.h>

#ifdef __cplusplus
extern "C" {
#endif

/* The kernels that calls have needed so far, and what tuning has learnt of them. With a NULL
 * context, calls can run on "reference" with host memory. */
typedef struct pp_algorithms pp_algorithms;
PP_API pp_status pp_algorithms_create(pp_context* context, pp_algorithms** algorithms);
PP_API void pp_algorithms_retain(pp_algorithms* algorithms);
PP_API void pp_algorithms_release(pp_algorithms* algorithms);

/* What served a call. The strings live as long as the pp_algorithms. */
typedef struct pp_algorithm_outcome {
  size_t struct_size;
  const char* device;  /* "cuda:0" or "reference"; "" if there was nothing to do */
  const char* variant; /* in use there: "portable", "serial", or a vendor library's name */
} pp_algorithm_outcome;

enum {
  /* Lets gather, scatter and SpMV return without waiting to hear that their indices were in range,
   * and use libraries that cannot check. An index out of range is then undefined, as in C. */
  PP_TRUST_INDICES = 1
};

/* Every function takes these last, or NULL. */
typedef struct pp_algorithm_options {
  size_t struct_size;
  const char* device;  /* as in pp_call_desc. Of a list, the first serves */
  const char* variant; /* runs that one or fails. NULL: tuning chooses */
  uint32_t flags;
  uint64_t call_count; /* calls still to come on the same buffers, this one included */
  pp_algorithm_outcome* outcome;
} pp_algorithm_options;

/* With PP_OPERATOR_FUNCTION, `function` is `T f(T left, T right)`, of any module; otherwise it is
 * NULL. It must be associative, but need not commute or have an identity. It must end for any two
 * values that are elements or its own results. It may not use directives, the module's variables,
 * or a varying index. */
typedef struct pp_operator {
  pp_operator_kind kind;
  pp_function* function;
} pp_operator;

/* ---- Filling ---- */

PP_API pp_status pp_fill(pp_algorithms* algorithms, pp_value value, pp_value output,
                         const pp_algorithm_options* options);

/* Elements `first` and on of the Philox4x32-10 stream of `seed`, the same on every device. Block b
 * of the stream has the counter {b, b >> 32, 0, 0} and the key {seed, seed >> 32}. A 64-bit element
 * takes two words, low one first. Integers get the bits; floats get the top 24 or 53, in [0, 1). */
PP_API pp_status pp_random(pp_algorithms* algorithms, uint64_t seed, uint64_t first,
                           pp_value output, const pp_algorithm_options* options);

/* ---- Reductions and scans. A `result`, an `index` or a `count` is an array of one element. ----
 */

/* initial op input[0] op input[1] ... */
PP_API pp_status pp_reduce(pp_algorithms* algorithms, pp_value input, pp_operator op,
                           pp_value initial, pp_value result, const pp_algorithm_options* options);

/* The first NaN, or else the first of the least or greatest elements; -1 if there are none. The
 * index is an I64. */
PP_API pp_status pp_arg_min(pp_algorithms* algorithms, pp_value input, pp_value index,
                            const pp_algorithm_options* options);
PP_API pp_status pp_arg_max(pp_algorithms* algorithms, pp_value input, pp_value index,
                            const pp_algorithm_options* options);

/* output[i] = input[0] op ... op input[i] */
PP_API pp_status pp_inclusive_scan(pp_algorithms* algorithms, pp_value input, pp_operator op,
                                   pp_value output, const pp_algorithm_options* options);
/* output[i] = initial op input[0] op ... op input[i - 1] */
PP_API pp_status pp_exclusive_scan(pp_algorithms* algorithms, pp_value input, pp_operator op,
                                   pp_value initial, pp_value output,
                                   const pp_algorithm_options* options);

/* The same, starting anew in each run of equal keys. */
PP_API pp_status pp_inclusive_segmented_scan(pp_algorithms* algorithms, pp_value keys,
                                             pp_value input, pp_operator op, pp_value output,
                                             const pp_algorithm_options* options);
PP_API pp_status pp_exclusive_segmented_scan(pp_algorithms* algorithms, pp_value keys,
                                             pp_value input, pp_operator op, pp_value initial,
                                             pp_value output, const pp_algorithm_options* options);

/* counts[b] = how many elements x have floor((x - lower) / width) == b. That is exact for
 * integers, and worked out in the elements' type for floats. Other elements count nowhere. */
PP_API pp_status pp_histogram(pp_algorithms* algorithms, pp_value input, pp_value lower,
                              pp_value width, pp_value counts, const pp_algorithm_options* options);

/* ---- Compaction ----
 *
 * What is kept goes to the start of the output, in order, and `count`, an I64, says how much that
 * is. The rest of the output keeps its values. */

/* The elements whose flag is not zero. Flags may also be bools or bytes. */
PP_API pp_status pp_select(pp_algorithms* algorithms, pp_value input, pp_value flags,
                           pp_value output, pp_value count, const pp_algorithm_options* options);

/* Those for which `predicate`, a function like an operator's, gives an integer other than zero. It
 * is `f(T element)`, or `f(T element, T parameter)` if `parameter` is not NULL. */
PP_API pp_status pp_select_if(pp_algorithms* algorithms, pp_value input, pp_function* predicate,
                              const pp_value* parameter, pp_value output, pp_value count,
                              const pp_algorithm_options* options);

/* The first of each run of equal elements. */
PP_API pp_status pp_unique(pp_algorithms* algorithms, pp_value input, pp_value output,
                           pp_value count, const pp_algorithm_options* options);

/* For each run of equal keys: its first key, and the reduction of its values. */
PP_API pp_status pp_reduce_by_key(pp_algorithms* algorithms, pp_value keys, pp_value values,
                                  pp_operator op, pp_value output_keys, pp_value output_values,
                                  pp_value count, const pp_algorithm_options* options);

/* ---- Sorting and searching ---- */

typedef int32_t pp_order;
enum { PP_ASCENDING = 1, PP_DESCENDING = 2 };

/* In place, and stable in either order. Every element keeps its bits. */
PP_API pp_status pp_sort(pp_algorithms* algorithms, pp_value keys, pp_order order,
                         const pp_algorithm_options* options);
PP_API pp_status pp_sort_by_key(pp_algorithms* algorithms, pp_value keys, pp_value values,
                                pp_order order, const pp_algorithm_options* options);

/* indices[i] = how many elements of the ascending `sorted` are less than needles[i]; or, for the
 * upper bound, no greater. */
PP_API pp_status pp_lower_bound(pp_algorithms* algorithms, pp_value sorted, pp_value needles,
                                pp_value indices, const pp_algorithm_options* options);
PP_API pp_status pp_upper_bound(pp_algorithms* algorithms, pp_value sorted, pp_value needles,
                                pp_value indices, const pp_algorithm_options* options);

/* ---- Indexing ----
 *
 * An index out of range fails the call, after which the output may hold a partial result. */

/* output[i] = input[indices[i]], for each index. */
PP_API pp_status pp_gather(pp_algorithms* algorithms, pp_value input, pp_value indices,
                           pp_value output, const pp_algorithm_options* options);

/* output[indices[i]] = input[i], for each index. The output may have any length, and keeps its
 * other values. An element whose index repeats is unspecified. */
PP_API pp_status pp_scatter(pp_algorithms* algorithms, pp_value input, pp_value indices,
                            pp_value output, const pp_algorithm_options* options);

/* ---- Linear algebra ----
 *
 * All the elements have one type. As in BLAS, the output is not read if beta is zero, nor are the
 * factors if alpha is. */

/* Element (i, j) is elements[i * row_stride + j * column_stride], so C's rows have the strides
 * {columns, 1}. To transpose, swap the sizes and the strides. An output's elements are distinct. */
typedef struct pp_matrix {
  size_t struct_size;
  pp_value elements;
  uint64_t rows;
  uint64_t columns;
  uint64_t row_stride;
  uint64_t column_stride;
} pp_matrix;

/* y = alpha a x + beta y */
PP_API pp_status pp_gemv(pp_algorithms* algorithms, pp_value alpha, const pp_matrix* a, pp_value x,
                         pp_value beta, pp_value y, const pp_algorithm_options* options);

/* c = alpha a b + beta c */
PP_API pp_status pp_gemm(pp_algorithms* algorithms, pp_value alpha, const pp_matrix* a,
                         const pp_matrix* b, pp_value beta, const pp_matrix* c,
                         const pp_algorithm_options* options);

/* Row i has the entries from offsets[i] to below offsets[i + 1], and offsets run from 0 to the
 * number of entries. `offsets` and `columns` have one type. Both are checked as indices are. */
typedef struct pp_csr_matrix {
  size_t struct_size;
  pp_value offsets;
  pp_value columns;
  pp_value values;
} pp_csr_matrix;

/* y = alpha a x + beta y */
PP_API pp_status pp_spmv(pp_algorithms* algorithms, pp_value alpha, const pp_csr_matrix* a,
                         pp_value x, pp_value beta, pp_value y,
                         const pp_algorithm_options* options);

#ifdef __cplusplus
}
#endif

#endif

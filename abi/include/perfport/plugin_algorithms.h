/* Vendor libraries: further variants of the algorithms of algorithms.h, whose contracts they keep.
 *
 * A library is lib/perfport/algorithms/PLUGIN/NAME.so. It is opened when an algorithm first runs on
 * a device of that plugin, and never closed. NAME is its variants' name. The first library, by
 * name, that takes a problem and is willing is the default for it, or else "portable" is. Tuning
 * tries the others.
 *
 * A function that can fail returns NULL, or else the reason, which must last until the thread's
 * next call. Any function may be called from several threads at once.
 */
#ifndef PERFPORT_PLUGIN_ALGORITHMS_H
#define PERFPORT_PLUGIN_ALGORITHMS_H

#include <perfport/algorithms.h>

#ifdef __cplusplus
extern "C" {
#endif

/* Each lists its arrays in order, and then its scalars. */
typedef int32_t pp_algorithm_kind;
enum {
  PP_ALGORITHM_FILL = 1,           /* output; value */
  PP_ALGORITHM_RANDOM = 2,         /* output; seed, first */
  PP_ALGORITHM_REDUCE = 3,         /* input, result; initial */
  PP_ALGORITHM_ARG_EXTREME = 4,    /* input, index. `op` is MIN or MAX */
  PP_ALGORITHM_SCAN = 5,           /* input, output; initial, if exclusive */
  PP_ALGORITHM_SEGMENTED_SCAN = 6, /* keys, input, output; initial, if exclusive */
  PP_ALGORITHM_HISTOGRAM = 7,      /* input, counts; lower, width */
  PP_ALGORITHM_SELECT = 8,         /* input, flags, output, count */
  PP_ALGORITHM_SELECT_IF = 9,      /* input, output, count; parameter */
  PP_ALGORITHM_UNIQUE = 10,        /* input, output, count */
  PP_ALGORITHM_REDUCE_BY_KEY = 11, /* keys, values, output_keys, output_values, count */
  PP_ALGORITHM_SORT = 12,          /* keys */
  PP_ALGORITHM_SORT_BY_KEY = 13,   /* keys, values */
  PP_ALGORITHM_SEARCH = 14,        /* sorted, needles, indices */
  PP_ALGORITHM_GATHER = 15,        /* input, indices, output, fault */
  PP_ALGORITHM_SCATTER = 16,       /* input, indices, output, fault */
  PP_ALGORITHM_GEMV = 17,          /* a, x, y; alpha, beta */
  PP_ALGORITHM_GEMM = 18,          /* a, b, c; alpha, beta */
  PP_ALGORITHM_SPMV = 19           /* offsets, columns, values, x, y, fault; alpha, beta */
};

enum {
  PP_PROBLEM_EXCLUSIVE = 1,   /* of a scan */
  PP_PROBLEM_IN_PLACE = 2,    /* of a scan: the output is the input. No other arrays overlap */
  PP_PROBLEM_DESCENDING = 4,  /* of a sort */
  PP_PROBLEM_UPPER_BOUND = 8, /* of a search */
  /* An index out of range must not be used, and sets the I32 `fault` to 1. Without this flag,
   * `fault` must be left alone. */
  PP_PROBLEM_CHECKED = 16
};

#define PP_PROBLEM_ARRAYS 6

/* A call whose arguments have been checked. No array of it is empty, and alpha is not zero. Only
 * the portable variant is asked to run a user's function. */
typedef struct pp_problem {
  size_t struct_size;
  pp_algorithm_kind algorithm;
  pp_operator_kind op; /* or 0 */
  uint32_t flags;
  uint32_t array_count;
  pp_type types[PP_PROBLEM_ARRAYS];
  uint64_t lengths[PP_PROBLEM_ARRAYS];           /* in elements */
  uint32_t alignments[PP_PROBLEM_ARRAYS];        /* of the first element, in bytes: at most 16 */
  uint32_t buffer_alignments[PP_PROBLEM_ARRAYS]; /* of its buffer's byte 0: at most 64 */
  /* Of dense products: `a` is rows by depth, and the output is rows by columns. */
  uint64_t rows;
  uint64_t columns;
  uint64_t depth;
  uint64_t strides[3][2]; /* of each array's rows and columns. A vector is one column */
  pp_scalar scalars[2];   /* of the elements' type, but U64 for random. Zeros for `plan` */
} pp_problem;

typedef struct pp_vendor_library {
  size_t struct_size;
  uint32_t abi_major; /* PP_ABI_MAJOR; a library of another is not used */

  /* Makes the state for one device, whose driver has started but is not current. `driver_context`
   * is as interop.h lists it. This should be quick: load what `plan` needs when it needs it. */
  const char* (*open)(const pp_device_info* device, void* driver_context, void** state);
  /* Work that `run` enqueued has ended. */
  void (*close)(void* state);

  /* Takes the problem, and says how much scratch it needs, or declines it. */
  const char* (*plan)(void* state, const pp_problem* problem, uint64_t* scratch_bytes);
  /* As a pp_native_fn. `arrays` has the problem's, and then the scratch. */
  const char* (*run)(void* state, const pp_problem* problem, void* stream,
                     const pp_native_binding* arrays, uint64_t scratch_bytes);

  /* For a problem that `plan` took: zero if it should run only where tuning finds it faster. A
   * library that leaves this NULL is always willing to be the default. */
  int32_t (*is_default)(void* state, const pp_problem* problem);
} pp_vendor_library;

/* The one symbol that a library exports. It has no side effects. */
typedef const pp_vendor_library* (*pp_vendor_library_entry_fn)(void);
PP_API const pp_vendor_library* pp_vendor_library_entry(void);

#ifdef __cplusplus
}
#endif

#endif

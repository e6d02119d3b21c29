/* libperfport-compiler: runs C functions whose loops carry OpenMP or OpenACC directives.
 *
 * It is a client of core.h, whose rules on errors, ownership and threads hold here too. A refusal
 * of the source is PP_ERROR_SOURCE, and its message is `file:line:column: error: ...` lines.
 */
#ifndef PERFPORT_COMPILER_H
#define PERFPORT_COMPILER_H

#include <perfport/core.h>

#ifdef __cplusplus
extern "C" {
#endif

typedef struct pp_module pp_module;
typedef struct pp_function pp_function; /* owned by its module; not counted */
typedef struct pp_record pp_record;     /* a struct's layout; likewise */
typedef struct pp_report pp_report;

/* ---- Modules ---- */

typedef int32_t pp_fp_mode;
enum {
  PP_FP_DEFAULT = 0, /* fused for C, and reorder for a stencil file */
  PP_FP_EXACT = 1,   /* the same bits on every device, but for reductions, atomics and libm */
  PP_FP_FUSED = 2,   /* also fused multiply-add */
  PP_FP_REORDER = 3  /* also reassociation of sums and products that no clause declares */
};

typedef struct pp_source {
  const char* path; /* as in pp_module_desc */
  const char* text;
  size_t text_size;
} pp_source;

typedef struct pp_module_desc {
  size_t struct_size;
  const char* path; /* the file to read, or only its name if `text` is given */
  const char* text;
  size_t text_size;           /* 0: `text` is a C string */
  const char* const* defines; /* "NAME" or "NAME=VALUE" */
  size_t define_count;
  const char* const* include_dirs;
  size_t include_dir_count;
  pp_fp_mode fp;
  const pp_source* more_sources; /* further C files, linked with the first as a linker would */
  size_t more_source_count;
} pp_module_desc;

/* Preprocesses a file and finds its functions. Their bodies are checked only when asked for. With
 * a NULL context, the module can be checked, emitted, and called on "reference" with host memory.
 *
 * A path that ends in ".stencil" names a stencil file, which defines the one function "run". The
 * file may also be a bundle, which is known by its content. Its macros and floating-point mode are
 * settled, so defines, include folders and a different mode are errors. */
PP_API pp_status pp_module_load(pp_context* context, const pp_module_desc* desc,
                                pp_module** module);
PP_API void pp_module_retain(pp_module* module);
PP_API void pp_module_release(pp_module* module);

/* The files that were read for it, for a build system to watch. NULL past the last. */
PP_API size_t pp_module_count_files(const pp_module* module);
PP_API const char* pp_module_get_file(const pp_module* module, size_t index);

/* The functions that the module defines, in source order. */
typedef struct pp_definition {
  size_t struct_size;
  const char* name;
  int32_t has_directives; /* in its own body */
  int32_t is_static;
} pp_definition;
PP_API size_t pp_module_count_definitions(const pp_module* module);
PP_API pp_status pp_module_get_definition(const pp_module* module, size_t index,
                                          pp_definition* definition);

/* Checks the function and everything that it calls. */
PP_API pp_status pp_module_find_function(pp_module* module, const char* name,
                                         pp_function** function);

/* ---- Functions ---- */

typedef int32_t pp_type;
enum {
  PP_TYPE_VOID = 0,
  PP_TYPE_BOOL = 1,
  PP_TYPE_I8 = 2,
  PP_TYPE_U8 = 3,
  PP_TYPE_I16 = 4,
  PP_TYPE_U16 = 5,
  PP_TYPE_I32 = 6,
  PP_TYPE_U32 = 7,
  PP_TYPE_I64 = 8,
  PP_TYPE_U64 = 9,
  PP_TYPE_F32 = 10,
  PP_TYPE_F64 = 11,
  PP_TYPE_RECORD = 12 /* a struct */
};

/* Signed integers are in `i`, unsigned ones and bool in `u`, and both floating types in `f`. */
typedef union pp_scalar {
  int64_t i;
  uint64_t u;
  double f;
} pp_scalar;

typedef struct pp_parameter {
  size_t struct_size;
  const char* name;
  pp_type type; /* of the value, or of the array's elements */
  int32_t is_array;
  int32_t is_written;      /* the function may store into the array */
  int32_t is_plain_char;   /* declared `char`, neither signed nor unsigned */
  const pp_record* record; /* of PP_TYPE_RECORD. A struct by value is passed as an array of one */
  size_t rank;             /* of a stencil file's field, whose shape a call must give; else 0 */
  int32_t has_default;
  pp_scalar default_value; /* what a tool passes if the user gives no value */
} pp_parameter;

typedef struct pp_record_info {
  size_t struct_size;
  const char* name; /* as C spells it: "struct body", or a typedef's name */
  size_t size;
  size_t alignment;
  size_t member_count;
} pp_record_info;

typedef struct pp_member {
  size_t struct_size;
  const char* name;
  size_t offset;
  pp_type type;
  int32_t is_plain_char;
  const pp_record* record;
  const int64_t* extents; /* of an array, outermost first */
  size_t rank;
} pp_member;

PP_API pp_status pp_record_get_info(const pp_record* record, pp_record_info* info);
PP_API pp_status pp_record_get_member(const pp_record* record, size_t index, pp_member* member);

PP_API pp_type pp_function_result_type(const pp_function* function);
PP_API size_t pp_function_count_parameters(const pp_function* function);
PP_API pp_status pp_function_get_parameter(const pp_function* function, size_t index,
                                           pp_parameter* parameter);

/* Gives `sink` one translation unit in `dialect` (or "ir", for the compiler's own form) that holds
 * the device code of the functions' loops, as scheduled for large, aligned, separate arrays.
 * "dot" gives the graph of a stencil file instead, for Graphviz. */
PP_API pp_status pp_emit(pp_function* const* functions, size_t count, const char* dialect,
                         void (*sink)(void* user, const char* text, size_t size), void* user);

typedef struct pp_bundle_desc {
  size_t struct_size;
  pp_function* const* functions; /* of the module: those to compile for the targets */
  size_t function_count;
  const char* const* targets; /* as for pp_context_get_target, so the module needs a context */
  size_t target_count;
} pp_bundle_desc;

/* Gives `sink` a bundle in one piece: the module's preprocessed source, which needs no other file,
 * and binaries for the targets, if any. Devices of those targets then need no compiler. */
PP_API pp_status pp_module_bundle(pp_module* module, const pp_bundle_desc* desc,
                                  void (*sink)(void* user, const char* bytes, size_t size),
                                  void* user);

/* ---- Calls ---- */

typedef int32_t pp_value_kind;
enum {
  PP_VALUE_SCALAR = 1,
  PP_VALUE_HOST = 2,  /* lent for the call; the results are in it when the call returns */
  PP_VALUE_BUFFER = 3 /* stays where it was last used */
};

/* `type` must be the parameter's, and a scalar must fit it. Arrays may overlap. */
typedef struct pp_value {
  pp_value_kind kind;
  pp_type type;
  union {
    pp_scalar scalar;
    pp_host_span host;
    pp_view buffer;
  } as;
} pp_value;

typedef struct pp_shape {
  const int64_t* extents; /* outermost first */
  size_t rank;
} pp_shape;

enum {
  PP_CALL_EXPLAIN = 1,    /* fill the report's explanations */
  PP_CALL_TIME_LOOPS = 2, /* fill the report's times, at a few microseconds a launch */
  /* Also runs the reference, with checks of bounds and races, and compares the device with it. */
  PP_CALL_VERIFY = 4
};

/* Saves the state of the function's outermost time loop every so many steps. If the file exists,
 * the call goes on from it, or fails if it is damaged or was made by another call. */
typedef struct pp_checkpoint {
  size_t struct_size;
  const char* path;
  uint64_t every;
  uint64_t* resumed_at; /* optional: gets the steps that the file had done, or 0 */
} pp_checkpoint;

typedef struct pp_ranks pp_ranks; /* see ranks.h */

typedef struct pp_call_desc {
  size_t struct_size;
  const pp_value* arguments;
  size_t argument_count;
  /* As for pp_context_find_device, or "reference": a serial, bounds-checked interpreter. */
  const char* device;
  uint32_t flags;
  uint64_t call_count; /* calls still to come on the same buffers, this one included */
  pp_report* report;   /* optional; the call adds to it */
  /* Optional. Called on the calling thread, at most a few times a second, while the outermost loop
   * at `line` runs. `total` is 0 if unknown. Returning non-zero cancels the call. */
  int32_t (*progress)(void* user, uint32_t line, uint64_t done, uint64_t total);
  void* progress_user;
  /* Optional. Takes what the function prints, on the calling thread, in place of the process's
   * `stream`: 1 for stdout, 2 for stderr. */
  void (*output)(void* user, int32_t stream, const char* text, size_t size);
  void* output_user;
  /* One for each argument. Only those of parameters with a rank are read, so C needs none. */
  const pp_shape* shapes;
  const pp_checkpoint* checkpoint; /* optional */
  const pp_ranks* ranks;           /* optional; each rank then names one device */
} pp_call_desc;

/* Runs the function. Work on buffer arguments may still be in flight when it returns;
 * pp_context_finish waits for it. After a failure, arrays that the function writes may hold a
 * partial result, and bytes of a buffer may be lost. `result` may be NULL. */
PP_API pp_status pp_function_call(pp_function* function, const pp_call_desc* call,
                                  pp_scalar* result);

/* ---- File-scope variables ----
 *
 * They belong to the module, start as C says, and keep their values from call to call. Calls that
 * use any of them take turns. */

typedef int32_t pp_variable_kind;
enum { PP_VARIABLE_SCALAR = 1, PP_VARIABLE_ARRAY = 2 /* or a struct */, PP_VARIABLE_POINTER = 3 };

typedef struct pp_variable {
  size_t struct_size;
  const char* name;
  pp_variable_kind kind;
  pp_type type; /* of the value, or of the elements */
  const pp_record* record;
  /* Of an array, or of what a pointer points to; outermost first, and 0 where none is declared. */
  const int64_t* extents;
  size_t rank;
  int32_t is_const;
  int32_t is_extern; /* no file defines it, so it must be set before a call that uses it */
} pp_variable;

/* Finds one by name, `static` or not. Where several files have one of that name, say "FILE:NAME".
 * PP_ERROR_NOT_FOUND if there is none. */
PP_API pp_status pp_module_find_variable(pp_module* module, const char* name,
                                         pp_variable* variable);

/* The variables that the function, or what it calls, uses. */
PP_API size_t pp_function_count_variables(const pp_function* function);
PP_API pp_status pp_function_get_variable(const pp_function* function, size_t index,
                                          pp_variable* variable);

/* A scalar takes the value. An array or a pointer is bound to the memory, which calls then use in
 * place; an array's must have the declared size. Host memory is lent during each call, and must
 * outlive the binding. A buffer is retained. NULL puts the variable back as it started, and frees
 * what the module's code had allocated for it. */
PP_API pp_status pp_module_set_value(pp_module* module, const char* name, const pp_value* value);

/* Gives a scalar's value, an array's memory, or that from a pointer to the end of its array. The
 * memory is valid until the next call that uses the variable, or until it is set. */
PP_API pp_status pp_module_get_value(pp_module* module, const char* name, pp_value* value);

/* ---- Reports ----
 *
 * What ran where. A report may be used by one thread at a time, and its strings are valid until
 * the next call adds to it. */

/* What bounds a loop's time on a device, by pp_device_get_rates. */
typedef int32_t pp_ceiling;
enum { PP_CEILING_MEMORY = 1, PP_CEILING_FP32 = 2, PP_CEILING_FP64 = 3, PP_CEILING_LAUNCH = 4 };

/* One loop on one device. They are in source order, and a loop's devices in order of first use. */
typedef struct pp_loop_report {
  size_t struct_size;
  const char* file;
  uint32_t line;
  uint32_t column;
  int32_t is_sequential; /* no directive covers it */
  const char* device;    /* "cuda:0", or "reference" */
  uint64_t launches;
  double seconds; /* of all launches, with PP_CALL_TIME_LOOPS */
  double bytes;   /* the least memory traffic that all launches need, estimated */
  double operations;
  double fp64_operations;  /* not counted in `operations` */
  const char* explanation; /* lines of text, with PP_CALL_EXPLAIN: the schedule, and why there */

  /* How many launches the loop had had, on any device, before it came here. */
  uint64_t first_launch;
  /* Launches in which it was fused into an earlier loop, and that loop's line. Their time, work and
   * transfers are counted there alone. */
  uint64_t fused_launches;
  uint32_t fused_line;

  /* With PP_CALL_TIME_LOOPS: the time that `ceiling` would allow all launches. Divided by `seconds`
   * it is the share of the roofline reached, which data that stays in a cache can take past 1. */
  double roofline_seconds;
  pp_ceiling ceiling;

  /* The rest needs PP_CALL_EXPLAIN. If sizes vary, it describes the largest launch. */
  uint64_t bytes_moved; /* copied between memory spaces while its launches were being enqueued */
  const char* schedule; /* its name, a colon, and what it means */
  const char* notes;    /* lines of text: what was trusted, checked, fused or kept serial */
  const pp_resources* resources; /* zeros where not known, but never NULL */
  uint32_t variants;             /* that tuning knows of; 1 until it starts */
  uint32_t variants_waiting;     /* still to be compiled or timed */
  double tuning_gain;            /* the first variant's time over that in use; 0 if not measured */
  uint64_t explained_launch;     /* that the candidates are for, counted as `first_launch` is */
  size_t candidate_count;
} pp_loop_report;

PP_API pp_status pp_report_create(pp_report** report);
PP_API void pp_report_release(pp_report* report);
PP_API size_t pp_report_count_loops(const pp_report* report);
PP_API pp_status pp_report_get_loop(const pp_report* report, size_t index, pp_loop_report* loop);

/* `measured_seconds` is the mean of the report's timed launches, if all were of one size. */
PP_API pp_status pp_report_get_candidate(const pp_report* report, size_t loop, size_t index,
                                         pp_candidate* candidate);

/* `file:line:column: warning: ...` lines, or "". */
PP_API const char* pp_report_warnings(const pp_report* report);

/* What the calls with PP_CALL_VERIFY have checked. */
typedef struct pp_verification {
  size_t struct_size;
  uint64_t launches;
  uint64_t accesses;
  uint64_t values;       /* compared with the reference */
  uint64_t open_values;  /* not compared: rounding or the order of atomics leaves them open */
  int32_t is_repeatable; /* nothing allowed other bits than those of the reference */
} pp_verification;
PP_API pp_status pp_report_get_verification(const pp_report* report, pp_verification* verification);

#ifdef __cplusplus
}
#endif

#endif

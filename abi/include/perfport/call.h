/* What the headers that `ppcc --header` writes are built on: typed array arguments, and a call that
 * first compares the module with the header. All of it is inline, over compiler.h.
 *
 *   PP_IN(pointer, count)          host memory that the function only reads
 *   PP_INOUT(pointer, count)       host memory that it may write
 *   PP_IN_BUFFER(type, view)       the same two, for a pp_view whose elements are of `type`
 *   PP_INOUT_BUFFER(type, view)
 *
 * For arrays of structs, where `name` is the struct's tag or else its typedef:
 *
 *   PP_IN_STRUCTS(name, pointer, count)      PP_IN_STRUCT_BUFFER(name, view)
 *   PP_INOUT_STRUCTS(name, pointer, count)   PP_INOUT_STRUCT_BUFFER(name, view)
 *
 * Each gives a struct of its own for each element type, because C only warns about a wrong pointer.
 * Names that end in an underscore are not for applications.
 */
#ifndef PERFPORT_CALL_H
#define PERFPORT_CALL_H

#include <limits.h>
#include <perfport/compiler.h>

#define PP_INLINE_ static inline __attribute__((unused))

#ifdef __cplusplus
#define PP_EXTERN_ extern "C" __attribute__((visibility("hidden")))
typedef bool pp_bool;
#else
#define PP_EXTERN_ __attribute__((visibility("hidden")))
typedef _Bool pp_bool;
#endif

/* ---- Values ---- */

PP_INLINE_ pp_value pp_signed_value(pp_type type, int64_t number) {
  pp_value value = {PP_VALUE_SCALAR, type, {{number}}};
  return value;
}

PP_INLINE_ pp_value pp_unsigned_value(pp_type type, uint64_t number) {
  pp_value value = pp_signed_value(type, 0);
  value.as.scalar.u = number;
  return value;
}

PP_INLINE_ pp_value pp_floating_value(pp_type type, double number) {
  pp_value value = pp_signed_value(type, 0);
  value.as.scalar.f = number;
  return value;
}

/* A count that is negative or overflows gives a size that pp_call_checked_ refuses. */
PP_INLINE_ pp_value pp_host_value(pp_type type, const void* data, size_t count, size_t size) {
  pp_value value = {PP_VALUE_HOST, type, {{0}}};
  value.as.host.data = (void*)(uintptr_t)data;
  value.as.host.size = count > INT64_MAX / size ? UINT64_MAX : count * size;
  return value;
}

PP_INLINE_ pp_value pp_buffer_value(pp_type type, pp_view view) {
  pp_value value = {PP_VALUE_BUFFER, type, {{0}}};
  value.as.buffer = view;
  return value;
}

/* ---- Typed arrays: pp_in_f64, pp_inout_f64 and so on ---- */

#define PP_DEFINE_ARRAY_(name, code)                       \
  typedef struct pp_##name {                               \
    pp_value value;                                        \
  } pp_##name;                                             \
  PP_INLINE_ pp_##name pp_make_##name##_(pp_value value) { \
    pp_##name array = {value};                             \
    array.value.type = (code);                             \
    return array;                                          \
  }
#define PP_DEFINE_ARRAYS_(name, code) \
  PP_DEFINE_ARRAY_(in_##name, code)   \
  PP_DEFINE_ARRAY_(inout_##name, code)

PP_DEFINE_ARRAYS_(bool, PP_TYPE_BOOL)
PP_DEFINE_ARRAYS_(i8, PP_TYPE_I8)
PP_DEFINE_ARRAYS_(u8, PP_TYPE_U8)
PP_DEFINE_ARRAYS_(i16, PP_TYPE_I16)
PP_DEFINE_ARRAYS_(u16, PP_TYPE_U16)
PP_DEFINE_ARRAYS_(i32, PP_TYPE_I32)
PP_DEFINE_ARRAYS_(u32, PP_TYPE_U32)
PP_DEFINE_ARRAYS_(i64, PP_TYPE_I64)
PP_DEFINE_ARRAYS_(u64, PP_TYPE_U64)
PP_DEFINE_ARRAYS_(f32, PP_TYPE_F32)
PP_DEFINE_ARRAYS_(f64, PP_TYPE_F64)

#if LONG_MAX != LLONG_MAX
#error "perfport needs a 64-bit long"
#endif
#if CHAR_MIN < 0
#define PP_PLAIN_CHAR_(X) X(char, i8)
#else
#define PP_PLAIN_CHAR_(X) X(char, u8)
#endif

/* clang-format off */
#define PP_ELEMENT_TYPES_(X)                 \
  X(pp_bool, bool) PP_PLAIN_CHAR_(X)         \
  X(signed char, i8) X(unsigned char, u8)    \
  X(short, i16) X(unsigned short, u16)       \
  X(int, i32) X(unsigned, u32)               \
  X(long, i64) X(unsigned long, u64)         \
  X(long long, i64) X(unsigned long long, u64) \
  X(float, f32) X(double, f64)
/* clang-format on */

/* NOLINTBEGIN(bugprone-macro-parentheses): `T` is a type. */
#ifdef __cplusplus
#define PP_OVERLOAD_(T, name)                                \
  PP_INLINE_ pp_in_##name pp_in_(const T*, pp_value value) { \
    return pp_make_in_##name##_(value);                      \
  }                                                          \
  PP_INLINE_ pp_inout_##name pp_inout_(T*, pp_value value) { \
    return pp_make_inout_##name##_(value);                   \
  }
extern "C++" {
PP_ELEMENT_TYPES_(PP_OVERLOAD_)
}
#define PP_IN_(T, value) pp_in_(static_cast<T*>(nullptr), value)
#define PP_INOUT_(T, value) pp_inout_(static_cast<T*>(nullptr), value)
#else
#define PP_IN_CASE_(T, name) , const T* : pp_make_in_##name##_
#define PP_INOUT_CASE_(T, name) , T* : pp_make_inout_##name##_
#define PP_IN_(T, value) \
  (__extension__ _Generic((const __typeof__(T)*)0 PP_ELEMENT_TYPES_(PP_IN_CASE_)))(value)
#define PP_INOUT_(T, value) (__extension__ _Generic((T*)0 PP_ELEMENT_TYPES_(PP_INOUT_CASE_)))(value)
#endif
/* NOLINTEND(bugprone-macro-parentheses) */

#define PP_HOST_(pointer, count) pp_host_value(0, pointer, (size_t)(count), sizeof *(pointer))
#define PP_IN(pointer, count) PP_IN_(__typeof__(*(pointer)), PP_HOST_(pointer, count))
#define PP_INOUT(pointer, count) PP_INOUT_(__typeof__(*(pointer)), PP_HOST_(pointer, count))
#define PP_IN_BUFFER(type, view) PP_IN_(type, pp_buffer_value(0, view))
#define PP_INOUT_BUFFER(type, view) PP_INOUT_(type, pp_buffer_value(0, view))

/* ---- Structs ---- */

#define PP_DEFINE_STRUCT_(T, name) \
  typedef T pp_struct_##name;      \
  PP_DEFINE_ARRAYS_(struct_##name, PP_TYPE_RECORD)

/* NOLINTBEGIN(bugprone-macro-parentheses): `T` is a type, and `path` names a member. */
#ifdef __cplusplus
#define PP_ASSERT_ static_assert
#define PP_IN_ONLY_(T, pointer) static_cast<const T*>(true ? (pointer) : static_cast<T*>(nullptr))
#define PP_INOUT_ONLY_(T, pointer) static_cast<T*>(true ? (pointer) : static_cast<T*>(nullptr))
#else
#define PP_ASSERT_ __extension__ _Static_assert
#define PP_IN_ONLY_(T, pointer) \
  (__extension__ _Generic((pointer), T * : (pointer), const T* : (pointer)))
#define PP_INOUT_ONLY_(T, pointer) (__extension__ _Generic((pointer), T * : (pointer)))
#endif

#define PP_CHECK_SIZE_(T, size) \
  PP_ASSERT_(sizeof(T) == (size), #T " has another size in the kernels")
#define PP_CHECK_MEMBER_(T, path, offset, size)                                          \
  PP_ASSERT_(__builtin_offsetof(T, path) == (offset) && sizeof(((T*)0)->path) == (size), \
             "the member " #path " of " #T " has another place or size in the kernels")
#define PP_CHECK_NUMBER_(T, path, size, is_floating)                                             \
  PP_ASSERT_(sizeof(((T*)0)->path) == (size) && (__builtin_classify_type(((T*)0)->path) ==       \
                                                 __builtin_classify_type(0.0)) == (is_floating), \
             "the member " #path " of " #T " has another type in the kernels")
/* NOLINTEND(bugprone-macro-parentheses) */

#define PP_IN_STRUCTS(name, pointer, count)                                            \
  pp_make_in_struct_##name##_(pp_host_value(0, PP_IN_ONLY_(pp_struct_##name, pointer), \
                                            (size_t)(count), sizeof(pp_struct_##name)))
#define PP_INOUT_STRUCTS(name, pointer, count)                                               \
  pp_make_inout_struct_##name##_(pp_host_value(0, PP_INOUT_ONLY_(pp_struct_##name, pointer), \
                                               (size_t)(count), sizeof(pp_struct_##name)))
#define PP_IN_STRUCT_BUFFER(name, view) pp_make_in_struct_##name##_(pp_buffer_value(0, view))
#define PP_INOUT_STRUCT_BUFFER(name, view) pp_make_inout_struct_##name##_(pp_buffer_value(0, view))

PP_INLINE_ uint64_t pp_mix_(uint64_t hash, uint64_t value) {
  return (hash ^ value) * UINT64_C(1099511628211);
}

/* A fingerprint of a struct's size, and of its members' names, places and types. 0 for NULL. */
PP_INLINE_ uint64_t pp_layout_of_(const pp_record* record) {
  pp_record_info info;
  uint64_t hash;
  size_t index;
  size_t at;
  __builtin_memset(&info, 0, sizeof info);
  info.struct_size = sizeof info;
  if (!record || pp_record_get_info(record, &info) != PP_OK) {
    return 0;
  }
  hash = pp_mix_(UINT64_C(14695981039346656037), info.size);
  for (index = 0; index < info.member_count; index++) {
    pp_member member;
    __builtin_memset(&member, 0, sizeof member);
    member.struct_size = sizeof member;
    if (pp_record_get_member(record, index, &member) != PP_OK) {
      return 0;
    }
    hash = pp_mix_(pp_mix_(hash, member.offset), (uint64_t)member.type);
    hash = pp_mix_(hash, pp_layout_of_(member.record));
    for (at = 0; at < member.rank; at++) {
      hash = pp_mix_(hash, (uint64_t)member.extents[at]);
    }
    for (at = 0; member.name[at]; at++) {
      hash = pp_mix_(hash, (unsigned char)member.name[at]);
    }
  }
  return hash;
}

/* ---- Checked calls ----
 *
 * These use built-ins, since <string.h> would take names such as `index` away from kernels. */

/* What the caller was compiled to pass. */
typedef struct pp_expected_parameter_ {
  const char* name; /* NULL: any */
  pp_type type;
  int32_t is_array;
  int32_t is_writable;
} pp_expected_parameter_;

typedef struct pp_signature_ {
  const char* name;
  pp_type result;
  const pp_expected_parameter_* parameters;
  size_t parameter_count;
} pp_signature_;

PP_INLINE_ pp_status pp_refuse_call_(const char* function, const char* parameter, const char* why) {
  char message[512];
  __builtin_snprintf(message, sizeof message, "cannot call '%.128s': %s%.128s%s%.200s", function,
                     *parameter ? "'" : "", parameter, *parameter ? "' " : "", why);
  return pp_fail(PP_ERROR_INVALID_ARGUMENT, message);
}

/* Finds the function, and fails unless it has the signature. Names count, since two parameters of
 * one type may have changed places. */
PP_INLINE_ pp_status pp_find_checked_(pp_module* module, const pp_signature_* signature,
                                      pp_function** function) {
#define PP_MISMATCH_(parameter, why) \
  pp_refuse_call_(signature->name, parameter, why "; the module does not match the caller")
  pp_function* found;
  pp_status status = pp_module_find_function(module, signature->name, &found);
  size_t index;
  if (status != PP_OK) {
    return status;
  }
  if (pp_function_result_type(found) != signature->result) {
    return PP_MISMATCH_("", "its result has another type");
  }
  if (pp_function_count_parameters(found) != signature->parameter_count) {
    return PP_MISMATCH_("", "it takes another number of arguments");
  }
  for (index = 0; index < signature->parameter_count; index++) {
    const pp_expected_parameter_* expected = &signature->parameters[index];
    pp_parameter actual;
    __builtin_memset(&actual, 0, sizeof actual);
    actual.struct_size = sizeof actual;
    status = pp_function_get_parameter(found, index, &actual);
    if (status != PP_OK) {
      return status;
    }
    if (expected->name && __builtin_strcmp(expected->name, actual.name) != 0) {
      return PP_MISMATCH_(actual.name, "stands where another parameter is expected");
    }
    if (expected->type != actual.type || !expected->is_array != !actual.is_array) {
      return PP_MISMATCH_(actual.name, "has another type");
    }
    if (actual.is_written && !expected->is_writable) {
      return PP_MISMATCH_(actual.name, "is written, but is passed as read-only");
    }
  }
  *function = found;
  return PP_OK;
#undef PP_MISMATCH_
}

/* `shapes` takes the place of the options' own, unless it is NULL. */
PP_INLINE_ pp_status pp_call_with_shapes_(pp_module* module, const pp_signature_* signature,
                                          const pp_shape* shapes, const pp_call_desc* options,
                                          const pp_value* arguments, pp_scalar* result) {
  pp_call_desc call;
  pp_function* function;
  const pp_status status = pp_find_checked_(module, signature, &function);
  size_t index;
  if (status != PP_OK) {
    return status;
  }
  for (index = 0; index < signature->parameter_count; index++) {
    if (arguments[index].kind == PP_VALUE_HOST && arguments[index].as.host.size == UINT64_MAX) {
      const char* name = signature->parameters[index].name;
      return pp_refuse_call_(signature->name, name ? name : "", "has a negative or huge length");
    }
  }
  __builtin_memset(&call, 0, sizeof call);
  if (options) {
    if (options->struct_size < sizeof(size_t)) {
      return pp_refuse_call_(signature->name, "", "the options' struct_size is not set");
    }
    __builtin_memcpy(&call, options,
                     options->struct_size < sizeof call ? options->struct_size : sizeof call);
  }
  call.struct_size = sizeof call;
  call.arguments = arguments;
  call.argument_count = signature->parameter_count;
  call.shapes = shapes ? shapes : call.shapes;
  return pp_function_call(function, &call, result);
}

/* Calls the function with one argument for each parameter. `options` may be NULL, and its own
 * arguments are ignored. */
PP_INLINE_ pp_status pp_call_checked_(pp_module* module, const pp_signature_* signature,
                                      const pp_call_desc* options, const pp_value* arguments,
                                      pp_scalar* result) {
  /* NOLINTNEXTLINE(modernize-use-nullptr): this is C too. */
  return pp_call_with_shapes_(module, signature, NULL, options, arguments, result);
}

/* `layouts` has one from pp_layout_of_ for each parameter. */
PP_INLINE_ pp_status pp_check_layouts_(pp_module* module, const pp_signature_* signature,
                                       const uint64_t* layouts) {
  pp_function* function;
  pp_status status = pp_find_checked_(module, signature, &function);
  size_t index;
  for (index = 0; status == PP_OK && index < signature->parameter_count; index++) {
    pp_parameter actual;
    __builtin_memset(&actual, 0, sizeof actual);
    actual.struct_size = sizeof actual;
    status = pp_function_get_parameter(function, index, &actual);
    if (status == PP_OK && pp_layout_of_(actual.record) != layouts[index]) {
      return pp_refuse_call_(signature->name, actual.name,
                             "has other members; the module does not match the caller");
    }
  }
  return status;
}

PP_INLINE_ pp_status pp_call_with_structs_(pp_module* module, const pp_signature_* signature,
                                           const uint64_t* layouts, const pp_call_desc* options,
                                           const pp_value* arguments, pp_scalar* result) {
  const pp_status status = pp_check_layouts_(module, signature, layouts);
  return status == PP_OK ? pp_call_checked_(module, signature, options, arguments, result) : status;
}

/* ---- Checked variables ---- */

PP_INLINE_ pp_status pp_refuse_variable_(const char* name, const char* why) {
  char message[256];
  __builtin_snprintf(message, sizeof message, "the variable '%.128s' %.100s", name, why);
  return pp_fail(PP_ERROR_INVALID_ARGUMENT, message);
}

PP_INLINE_ pp_status pp_get_scalar_(pp_module* module, const char* name, pp_type type,
                                    pp_value* value) {
  const pp_status status = pp_module_get_value(module, name, value);
  if (status == PP_OK && (value->kind != PP_VALUE_SCALAR || value->type != type)) {
    return pp_refuse_variable_(name, "has another type; the module does not match the caller");
  }
  return status;
}

PP_INLINE_ pp_status pp_bind_checked_(pp_module* module, const char* name, uint64_t layout,
                                      pp_value value) {
  pp_variable variable;
  pp_status status;
  __builtin_memset(&variable, 0, sizeof variable);
  variable.struct_size = sizeof variable;
  status = pp_module_find_variable(module, name, &variable);
  if (status != PP_OK) {
    return status;
  }
  if (pp_layout_of_(variable.record) != layout) {
    return pp_refuse_variable_(name, "has other members; the module does not match the caller");
  }
  if (value.kind == PP_VALUE_HOST && value.as.host.size == UINT64_MAX) {
    return pp_refuse_variable_(name, "is given a negative or huge length");
  }
  return pp_module_set_value(module, name, &value);
}

PP_INLINE_ pp_status pp_load_embedded_(pp_context* context, const char* name, const char* bundle,
                                       size_t size, pp_module** loaded) {
  pp_module_desc desc;
  __builtin_memset(&desc, 0, sizeof desc);
  desc.struct_size = sizeof desc;
  desc.path = name;
  desc.text = bundle;
  desc.text_size = size;
  return pp_module_load(context, &desc, loaded);
}

#endif

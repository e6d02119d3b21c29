#!/usr/bin/env bash
# The ABI checks refuse each kind of break, and accept each kind of addition.
set -euo pipefail
here=$(dirname -- "$(realpath -- "$0")")
include=$here/../../abi/include
work=$(mktemp -d)
trap 'rm -rf -- "$work"' EXIT
mkdir "$work/old" "$work/new"
"$here/describe.sh" "$include" "$work/old"

fail() {
  echo "FAILED: $*"
  exit 1
}

# edit NAME SED_SCRIPT: compares edited headers with the real ones, setting `report` and `status`.
edit() {
  echo "$1"
  cp -r -T -- "$include" "$work/include"
  sed -i -z -E "$2" "$work"/include/perfport/*.h
  if diff -r -q "$include" "$work/include" >/dev/null; then
    fail "the edit matches nothing"
  fi
  "$here/describe.sh" "$work/include" "$work/new"
  status=0
  report=$("$here/compare.sh" "$work/old" "$work/new") || status=$?
}

accepts() {
  edit "accepts $1" "$2"
  ((status == 0)) || fail "refused: $report"
}

# refuses NAME SED_SCRIPT PATTERN...
refuses() {
  edit "refuses $1" "$2"
  ((status != 0)) || fail "accepted"
  for pattern in "${@:3}"; do
    [[ $report =~ $pattern ]] || fail "no '$pattern' in: $report"
  done
}

grow_plugin='s/\} pp_plugin;/void (*added)(void); &/'

accepts "a field at the end of a sized struct" 's/\} pp_context_desc;/uint64_t added; &/'
accepts "a function at the end of the plugin's table" "$grow_plugin"
accepts "a new function, struct, enumerator and macro" \
  's/PP_API void pp_kernel_retain/typedef struct pp_added { int a; } pp_added;\
   enum { PP_ADDED = 1 };\n#define PP_CAP_ADDED "added"\nPP_API void pp_add(pp_added* a);\n&/'

refuses "a moved field" 's/(uint64_t launches;)(\s*)(uint64_t compiles;)/\3\2\1/' \
  "removed: field pp_statistics launches 8" "abidiff:.*launches' offset changed"
refuses "a changed argument" 's/(pp_buffer_create\(pp_context\* context, )uint64_t/\1uint32_t/' \
  "abidiff:.*pp_buffer_create.*parameter 2"
refuses "a changed result" 's/PP_API size_t (pp_report_count_loops)/PP_API int32_t \1/' \
  "abidiff:.*pp_report_count_loops.*return type"
refuses "a removed function" 's/PP_API void pp_module_retain[^;]*;//' \
  "abidiff:.*1 Removed function.*pp_module_retain"
refuses "a changed argument in a table that also grew" \
  "$grow_plugin; s/(\(\*device_open\)\()uint32_t/\1uint64_t/" "abidiff:.*device_open"
refuses "a changed calling convention" 's/int64_t first_group/int32_t first_group/' \
  "abidiff:.*pp_c_entry"
refuses "a field of another type and the same size" \
  's/double compile_seconds/int64_t compile_seconds/' "abidiff:.*compile_seconds"
refuses "a renamed field" 's/compile_seconds/compiling_seconds/' \
  "removed: field pp_statistics compile_seconds"
refuses "a renamed field of a nested union" 's/(pp_host_span |as\.)host\b/\1span/g' \
  "removed: field pp_value.as host"
refuses "a field in a struct with no size" 's/\} pp_touch;/int32_t added; &/' \
  "pp_touch has no struct_size"
refuses "a changed enumerator" 's/PP_ERROR_DEVICE = 7/PP_ERROR_DEVICE = 70/' \
  "removed: enum PP_ERROR_DEVICE 7"
refuses "a changed macro" 's/"fp64"/"f64"/' 'removed: macro PP_CAP_FP64 "fp64"'

# A struct that ends in four bytes of padding, and then a field in them.
edit "(padding)" 's/\} pp_statistics;/double wide; uint32_t last; &/'
cp -- "$work"/new/* "$work/old"
refuses "a field in the old padding" \
  's/\} pp_statistics;/double wide; uint32_t last, added; &/' \
  "pp_statistics.added is at offset [0-9]+, inside the old size"

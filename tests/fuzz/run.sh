#!/usr/bin/env bash
# run.sh BUILD SECONDS [TARGET]...: fuzzes each target in turn, on every core.
set -euo pipefail

here=$(dirname -- "$(realpath -- "$0")")
build=$(realpath -- "$1")
seconds=$2
targets=("${@:3}")
((${#targets[@]} > 0)) || targets=(source stencil npy bundle)

# libFuzzer saves the input only if gcc's UBSan ends by a signal.
export UBSAN_OPTIONS=print_stacktrace=1:abort_on_error=1
status=0
for target in "${targets[@]}"; do
  work=$build/fuzzing/$target
  mkdir -p -- "$work/corpus"
  "$build/tests/fuzz-$target" "$work/corpus" "$here/corpus/$target" "-dict=$here/$target.dict" \
    "-artifact_prefix=$work/" "-max_total_time=$seconds" "-fork=$(nproc)" -max_len=4096 \
    -timeout=60 -ignore_timeouts=0 -ignore_ooms=0 || status=1
done
exit $status

#!/usr/bin/env bash
# Usage: on_cuda.sh BUILD
# Runs the conformance checks and the language suite on the hip plugin that was built over
# hip_on_cuda.hpp. It needs an NVIDIA card; for any but sm_90, set PP_TEST_CUDA_TARGET.
set -euo pipefail
readonly skipped=77
build=$(realpath -- "$1")

scratch=$(mktemp -d)
trap 'rm -rf "$scratch"' EXIT
export PP_PLUGIN_PATH=$build/tests/hip-on-cuda/plugins PP_CACHE_DIR=$scratch/cache

if [[ $("$build/bin/ppinfo") != *"HIP on CUDA"* ]]; then
  echo "this machine has no NVIDIA card"
  exit $skipped
fi

status=0
"$build/bin/ppinfo" --test hip || status=1

shards=$(nproc)
started=()
for ((shard = 0; shard < shards; shard++)); do
  PP_TEST_DEVICES=hip GTEST_TOTAL_SHARDS=$shards GTEST_SHARD_INDEX=$shard \
    "$build/tests/language-tests" --gtest_brief=1 >"$scratch/$shard.log" 2>&1 &
  started+=($!)
done
for process in "${started[@]}"; do
  wait "$process" || status=1
done
cat "$scratch"/*.log
exit $status

#!/usr/bin/env bash
# Usage: under_oclgrind.sh PROGRAM [ARGUMENT]...
# Runs a test program's OpenCL cases on Oclgrind, which finds races, missing barriers and stray
# accesses. It reports them only in its log, so the log must stay empty.
set -euo pipefail
readonly skipped=77

if ! command -v oclgrind >/dev/null; then
  echo "oclgrind is not installed"
  exit $skipped
fi

scratch=$(mktemp -d)
trap 'rm -rf "$scratch"' EXIT

# A cache of its own, or the real driver's probe would be remembered. No optimisation, since
# Oclgrind cannot interpret all that LLVM's optimiser writes.
status=0
PP_TEST_DEVICES=opencl PP_CACHE_DIR=$scratch/cache \
  oclgrind --data-races --check-api --uniform-writes --build-options -cl-opt-disable \
  --log "$scratch/log" "$@" || status=$?

if [[ ! -e $scratch/log ]]; then
  echo "Nothing ran on Oclgrind"
  exit 1
fi
if [[ -s $scratch/log ]]; then
  head -n 200 "$scratch/log"
  exit 1
fi
exit $status

#!/usr/bin/env bash
# Usage: finds_a_fault.sh RANDOM_PROGRAMS
# Behind a compiler that adds one to whatever is stored, a program must fail, and be saved
# in a smaller form that fails again there and passes elsewhere.
set -euo pipefail
readonly seed=211

scratch=$(mktemp -d)
trap 'rm -rf "$scratch"' EXIT
cat >"$scratch/cc" <<'END'
#!/bin/sh
sed 's/\] = /] = 1 + /' | gcc "$@" -O0
END
chmod +x "$scratch/cc"

run=("$1" --devices tbb:0 --variants 0)
export PP_CC=$scratch/cc
if "${run[@]}" --failures "$scratch" 1 $seed; then
  exit 1
fi
grep -q '^wrong on tbb:0' "$scratch/$seed.txt"
(($(wc -c <"$scratch/$seed.c") < $("$1" 1 $seed --print | wc -c)))
if "${run[@]}" --file "$scratch/$seed.c"; then
  exit 1
fi
unset PP_CC
"${run[@]}" --file "$scratch/$seed.c"

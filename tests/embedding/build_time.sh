#!/usr/bin/env bash
# Usage: build_time.sh BUILD KERNELS.c [PPCC_OPTION]...
# Prints the best of five times for each step that one kernel file adds to an application's build.
set -euo pipefail
ppcc=$(realpath -- "$1")/bin/ppcc
include=$(dirname -- "$(realpath -- "$0")")/../../abi/include
shift
scratch=$(mktemp -d)
trap 'rm -rf -- "$scratch"' EXIT
export CCACHE_DISABLE=1 TIMEFORMAT='%R %U %S'

# measure LABEL COMMAND...
measure() {
  for round in 1 2 3 4 5; do
    { time PP_CACHE_DIR=$scratch/cache-$round "${@:2}" 2>&3; } 3>&2 2>&1
  done | sort -n | awk -v label="$1" \
    'NR == 1 { printf "%-40s %.2f s wall, %.2f s CPU\n", label, $1, $2 + $3 }'
}

PP_CACHE_DIR=$scratch/cache "$ppcc" "$@" --bundle -o "$scratch/k.bundle"
measure ppcc "$ppcc" "$@" --header -o "$scratch/k.h" --embed "$scratch/k.c"
compile=(gcc -O2 -I "$include" -c -o "$scratch/k.o")
measure "compiling $(stat -c %s "$scratch/k.bundle") bytes of bundle" "${compile[@]}" "$scratch/k.c"
measure "including the header in C" "${compile[@]}" -x c "$scratch/k.h"
measure "including the header in C++17" "${compile[@]}" -x c++ -std=c++17 "$scratch/k.h"

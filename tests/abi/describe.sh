#!/usr/bin/env bash
# Usage: describe.sh INCLUDE_FOLDER OUTPUT_FOLDER
# Writes what the C headers promise, as interface.abi (for abidiff) and layout.txt.
#
# It describes a stand-in: a library with an empty body for each function, which takes a moment to
# build with debug information and holds no private type. The real libraries are compiled against
# the same declarations, and exports.sh shows that they define exactly these functions.
set -euo pipefail
export LC_ALL=C
here=$(dirname -- "$(realpath -- "$0")")
include=$(realpath -- "$1")
output=$(realpath -- "$2")
work=$(mktemp -d)
trap 'rm -rf -- "$work"' EXIT

(cd -- "$include" && find perfport -name '*.h' ! -name primitives.h ! -path '*/serial/*' \
  -printf '#include <%p>\n' | sort) >"$work/all.h"
cd -- "$work"
gcc -I "$include" -E -P all.h |
  sed -z -E 's/(visibility\("default"\)[^;{]*);/\1 {}/g' >interface.c
gcc -g -fno-eliminate-unused-debug-types -w -c interface.c

{
  readelf --debug-dump=info interface.o | awk -f "$here/layout.awk"
  # A name that ends in _ is private, a macro with parameters is free to change its text, and the
  # minor version counts up.
  gcc -I "$include" -E -dM all.h |
    sed -n -E '/ PP_ABI_MINOR /d; s/^#define (PP_\w*[A-Z0-9])(\([^)]*\)| .*).*/macro \1\2/p' | sort
} >"$output/layout.txt"

# abidiff sees only the types that functions mention, which leaves out a plugin's extension tables.
sed -n -E 's/^typedef (.*)/void uses_\1(\1* p) {}/p' "$output/layout.txt" >>interface.c
gcc -g -w -shared -fPIC -nostdlib interface.c -o interface.so
abidw --no-corpus-path --no-comp-dir-path --no-show-locs --no-architecture --no-elf-needed \
  --no-parameter-names --type-id-style hash interface.so >"$output/interface.abi"

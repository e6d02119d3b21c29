#!/usr/bin/env bash
# Usage: exports.sh BUILD_FOLDER
# The libraries export exactly what the headers declare, and a plugin or a vendor library exports
# one symbol.
set -euo pipefail
export LC_ALL=C
include=$(dirname -- "$(realpath -- "$0")")/../../abi/include

exported() {
  nm --dynamic --defined-only --just-symbols "$1"
}

declared=$(find "$include" -name '*.h' -exec cat {} + | tr '\n' ' ' |
  grep -o -E 'PP_API [^;(]*\bpp_\w+\(' | grep -o -E '\w+\($' | tr -d '(' | sort)
diff --label declared <(echo "$declared") --label exported -u <({
  exported "$1/lib/libperfport.so"
  exported "$1/lib/libperfport-compiler.so"
  echo pp_plugin_entry
  echo pp_vendor_library_entry
  exported "$1/lib/libperfport-mpi.so"
} | sort)

for plugin in "$1"/lib/perfport/plugins/*.so; do
  diff --label expected <(echo pp_plugin_entry) --label "$plugin" -u <(exported "$plugin")
done
for library in "$1"/lib/perfport/algorithms/*/*.so; do
  diff --label expected <(echo pp_vendor_library_entry) --label "$library" -u <(exported "$library")
  # Each must load on a machine that has only what its plugin needs.
  if readelf --dynamic "$library" | grep -E 'NEEDED.*lib(perfport|cu|openblas|clblast)'; then
    echo "$library must not link that" >&2
    exit 1
  fi
done

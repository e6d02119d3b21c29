#!/usr/bin/env bash
# Usage: core_library.sh BUILD_FOLDER
# The core is small, and neither it nor its helper needs more than the C and C++ run-time libraries.
set -euo pipefail
stripped=$(mktemp)
trap 'rm -f -- "$stripped"' EXIT

strip --strip-unneeded -o "$stripped" "$1/lib/libperfport.so"
size=$(stat -c %s "$stripped")
echo "libperfport.so, stripped: $size bytes"
((size < 1000000))

needed=$(objdump --private-headers "$1/lib/libperfport.so" "$1/lib/perfport/pp-probe" | grep NEEDED)
allowed=' (libc|libm|libdl|libpthread|libgcc_s|libstdc\+\+|ld-linux[^.]*)\.so'
if grep -v -E "$allowed" <<<"$needed"; then
  echo "The core must not need these."
  exit 1
fi

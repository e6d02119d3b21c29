#!/usr/bin/env bash
# Compares the headers and the built libraries with abi/baseline.
set -euo pipefail
export LC_ALL=C
here=$(dirname -- "$(realpath -- "$0")")
baseline=$here/../../abi/baseline

if (($# != 2)) || [[ ! $1 =~ ^(kept|complete|update)$ ]]; then
  cat >&2 <<'END'
usage: baseline.sh kept|complete|update BUILD_FOLDER
  kept      nothing that the baseline records is broken
  complete  the baseline records everything
  update    record what was added, unless something is broken
END
  exit 2
fi

now=$(mktemp -d)
trap 'rm -rf -- "$now"' EXIT
"$here/describe.sh" "$here/../../abi/include" "$now"
for library in libperfport.so.1 libperfport-compiler.so.1 libperfport-mpi.so.1; do
  nm --dynamic --defined-only --just-symbols "$2/lib/$library" | sed "s/^/export $library /"
done >>"$now/layout.txt"

require_kept() {
  if ! "$here/compare.sh" "$baseline" "$now"; then
    echo "This would break existing programs or plugins: see docs/compatibility.md." >&2
    exit 1
  fi
}

case $1 in
  kept)
    require_kept
    ;;
  complete)
    if ! diff <(sort "$baseline/layout.txt") <(sort "$now/layout.txt"); then
      echo "abi/baseline is out of date. Run: ./dev abi" >&2
      exit 1
    fi
    ;;
  update)
    if [[ -e $baseline/layout.txt ]]; then
      require_kept
    fi
    install -D -m 644 -t "$baseline" "$now/interface.abi" "$now/layout.txt"
    ;;
esac

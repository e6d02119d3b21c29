#!/usr/bin/env bash
# Usage: compare.sh OLD NEW, both folders that describe.sh wrote.
# Fails, saying why, if a program or plugin built against OLD could break on NEW.
set -uo pipefail
here=$(dirname -- "$(realpath -- "$0")")
trimmed=$(mktemp)
trap 'rm -f -- "$trimmed"' EXIT
status=0

awk -f "$here/compare_layouts.awk" "$1/layout.txt" "$2/layout.txt" || status=1
awk -f "$here/trim.awk" "$1/layout.txt" "$2/interface.abi" >"$trimmed" || status=1
# Any status counts: abidiff calls a changed layout a mere change, and not an incompatible one.
if ! report=$(abidiff --no-default-suppression --no-added-syms "$1/interface.abi" "$trimmed"); then
  echo "abidiff: $report"
  status=1
fi
exit $status

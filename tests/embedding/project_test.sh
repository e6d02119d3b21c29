#!/usr/bin/env bash
# Usage: project_test.sh BUILD
# Builds project/ against an install of BUILD, with Ninja, with CMake's makefiles and with plain
# make, and checks what each rebuilds after an edit.
set -euo pipefail
here=$(dirname -- "$(realpath -- "$0")")
scratch=$(mktemp -d)
trap 'rm -rf -- "$scratch"' EXIT
prefix=$scratch/prefix
source="$scratch/my project"
log=$scratch/log

for component in core compiler dev tools; do
  cmake --install "$1" --prefix "$prefix" --component "$component" >"$log"
done
export PATH=$prefix/bin:$PATH PKG_CONFIG_PATH=$prefix/lib/pkgconfig

fail() {
  cat "$log"
  echo "FAILED with $generator: $1"
  exit 1
}

build() {
  if [[ $generator == make ]]; then
    make -C "$source" "LDFLAGS=-Wl,-rpath,$prefix/lib"
  else
    cmake --build "$folder"
  fi >"$log" 2>&1
}

expect_answer() {
  build || fail "the build"
  [[ $("$folder/application") == "$1" ]] || fail "the answer is not $1"
}

# Later than every output, however coarse the file system's clock is.
edit() {
  sleep 0.05
  sed -i -e "$1" "$source/$2"
}

for generator in Ninja "Unix Makefiles" make; do
  rm -rf -- "$source"
  cp -r "$here/project" "$source"
  folder=$source
  if [[ $generator != make ]]; then
    folder="$source/my build"
    cmake -S "$source" -B "$folder" -G "$generator" "-DCMAKE_PREFIX_PATH=$prefix" >"$log" 2>&1 ||
      fail "configuring"
  fi
  expect_answer 62
  expect_answer 62
  ! grep -q -e Embedding -e ppcc "$log" || fail "nothing changed, and ppcc ran"

  edit s/10/100/ "my include/scale.h"
  expect_answer 602
  ! grep -q 'main\.c\.o' "$log" || fail "no signature changed, and main.c was compiled"

  edit 's/#include.*/#define SCALE 1000/' src/answer.c
  rm "$source/my include/scale.h"
  expect_answer 6002

  edit 's/return sum/return nonesuch/' src/answer.c
  ! build || fail "a faulty kernel was built"
  grep -q 'answer\.c:9:10: error: .*nonesuch' "$log" || fail "no diagnostic"

  rm -r "$source/src"
  [[ $("$folder/application") == 6002 ]] || fail "the program needs its sources"
  echo "ok: $generator"
done

#!/usr/bin/env bash
# Usage: fetch_content.sh [CMAKE_OPTION]...
# Builds, runs and installs parent/, which fetches this source tree from a git URL.
set -euo pipefail
here=$(dirname -- "$(realpath -- "$0")")
work=$(mktemp -d)
trap 'rm -rf -- "$work"' EXIT
checkout=$work/checkout
heat=$checkout/apps/examples/heat.c
export PP_CACHE_DIR=$work/cache

fail() {
  echo "FAILED: $*"
  exit 1
}

"$here/snapshot.sh" "$work/perfport.git"

# configure FOLDER [CMAKE_OPTION]...
configure() {
  cmake -G Ninja -S "$here/parent" -B "$@" "-DREPOSITORY=file://$work/perfport.git" \
    "-DCHECKOUT=$checkout" "-DFETCHCONTENT_BASE_DIR=$work/fetched"
}

CFLAGS='' configure "$work/plain"
[[ ! -e $work/plain/compile_commands.json ]] || fail "the parent got a compilation database"
ctest --test-dir "$work/plain" --show-only | grep 'Total Tests: 0' || fail "it got our tests"
command=$(ninja -C "$work/plain" -t commands | grep 'consumer\.c$')
[[ ! $command =~ \ -(W|O|f|std) ]] || fail "the parent got our flags: $command"

# From this folder, sources have the same relative paths as in our own build, so ccache knows them.
build=$checkout/build
export CCACHE_BASEDIR=$checkout CCACHE_NOHASHDIR=1
configure "$build" "$@"
ninja -C "$build" -j "$(nproc)" consumer
"$(find "$build" -type f -name consumer)" "$heat" tbb

ninja -C "$build" -j "$(nproc)"
"$(find "$build" -type f -name embed)"

cmake --install "$build" --prefix "$work/prefix"
rm -r -- "$build" "$work/fetched"
"$work/prefix/bin/consumer" "$heat" tbb

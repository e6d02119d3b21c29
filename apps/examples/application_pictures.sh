#!/usr/bin/env bash
# Runs the two applications with pprun, and leaves a picture of each in FOLDER.
set -euo pipefail

if (($# != 2)); then
  echo "usage: $0 BUILD_DIR FOLDER" >&2
  exit 2
fi
pprun=$(realpath -- "$1")/bin/pprun
here=$(dirname -- "$(realpath -- "$0")")
out=$(realpath -m -- "$2")
scratch=$(mktemp -d)
trap 'rm -rf -- "$scratch"' EXIT
mkdir -p -- "$out"

size=320

# draw PICTURE LOW HIGH FILE FUNCTION NAME=VALUE...
draw() {
  "$pprun" "$here/$4" "${@:5}" size=$size "picture=zeros:${size}x$size" \
    --out "picture=$scratch/picture.npy"
  "$pprun" "$here/stencil_scenes.c" colour_glow n=$size "low=$2" "high=$3" \
    "u=$scratch/picture.npy" "rgb=zeros:${size}x${size}x3" --out "rgb=$out/$1.png" >/dev/null
  echo "$out/$1.png"
}

draw two-stream 0 12 pic/two_stream.c phase_space nx=32 ny=1 across=56 warmth=0.03 folds=11.5
draw vortex -0.12 0.5 mesh/vortex.c vortex n=48 form=0 is_renumbered=1

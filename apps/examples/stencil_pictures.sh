#!/usr/bin/env bash
# Runs each .stencil example with pprun, and leaves a picture of its result in FOLDER.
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
cd -- "$scratch"

n=192
zeros=zeros:${n}x$n

scene() {
  "$pprun" "$here/stencil_scenes.c" "$1" n=$n "${@:2}" >/dev/null
}

# paint PICTURE FUNCTION NAME=VALUE...
paint() {
  scene "${@:2}" "rgb=${zeros}x3" --out "rgb=$out/stencil-$1.png"
  echo "$out/stencil-$1.png"
}

stencil() {
  "$pprun" "$here/$1.stencil" run "${@:2}"
}

scene seed_shapes noise=0 u=$zeros --out u=plate.npy
stencil heat steps=150 u=plate.npy --out u=heat.npy
paint heat colour_glow low=0 high=1 u=heat.npy

scene seed_layers u=$zeros c=$zeros --out u=pulse.npy --out c=layers.npy
stencil wave steps=330 u=pulse.npy prev=pulse.npy c=layers.npy --out u=wave.npy
paint wave colour_wave gain=25 u=wave.npy c=layers.npy

scene seed_drops u=$zeros v=$zeros --out u=u.npy --out v=v.npy
stencil gray_scott steps=6000 u=u.npy v=v.npy --out v=coral.npy
paint gray-scott colour_glow low=0 high=0.45 u=coral.npy

scene seed_shapes noise=0.6 u=random:${n}x$n --out u=noisy.npy
stencil denoise steps=100 edge=0.06 u=noisy.npy --out u=denoised.npy
paint noisy colour_glow low=-0.35 high=1.6 u=noisy.npy
paint denoised colour_glow low=-0.35 high=1.6 u=denoised.npy

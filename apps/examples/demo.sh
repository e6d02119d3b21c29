#!/usr/bin/env bash
# Filters a picture and diffuses heat, and says which device ran each loop and how fast.
# The pictures go to BUILD_DIR/demo. Without PICTURE, a PNG or JPEG, the demo draws its own.
set -euo pipefail

if (($# < 1 || $# > 2)); then
  echo "usage: $0 BUILD_DIR [PICTURE]" >&2
  exit 2
fi
pprun=$(realpath -- "$1")/bin/pprun
out=$(realpath -- "$1")/demo
picture=${2:+$(realpath -e -- "$2")}
mkdir -p -- "$out"
cd -- "$(dirname -- "$0")"

# Later calls find the code compiled, so the median of three shows the speed of the loops.
step() {
  printf '\n== %s\n' "$1"
  "$pprun" "${@:2}" --repeat 3 --explain
}

if [[ -z $picture ]]; then
  picture=$out/fractal.png
  step "Drawing a fractal" fractal.c fractal height=1080 width=1920 rgb=zeros:1080x1920x3 \
    --out "rgb=$picture"
fi

# A call that does no work converts the picture to .npy, whose header gives its shape as text.
"$pprun" blur.c blur height=0 width=0 channels=0 radius=0 "in=$picture" out=zeros:0 \
  --device reference --out "in=$out/picture.npy" >/dev/null
read -r height width channels < <(
  LC_ALL=C sed -n "s/.*'shape': (\([0-9, ]*\)).*/\1/; s/,//gp; q" <(tail -c +11 "$out/picture.npy"))
channels=${channels:-1}
size=("height=$height" "width=$width" "channels=$channels")

step "Blurring it" blur.c blur "${size[@]}" radius=3 "in=$out/picture.npy" \
  "out=zeros:${height}x${width}x$channels" --out "out=$out/blurred.png"
if ((channels >= 3)); then
  step "Greying it" greyscale.c greyscale "${size[@]}" "in=$out/picture.npy" \
    "out=zeros:${height}x$width" --out "out=$out/grey.png"
fi

n=512
"$pprun" heat.c seed_plate n=$n u=zeros:${n}x$n --out "u=$out/plate.npy" >/dev/null
step "Diffusing heat through a plate" heat.c heat n=$n steps=1000 "u=$out/plate.npy" \
  "v=$out/plate.npy" --out "u=$out/heat.npy"
step "Colouring the plate" heat.c colour_plate n=$n "u=$out/heat.npy" rgb=zeros:${n}x${n}x3 \
  --out "rgb=$out/heat.png"
rm -- "$out/picture.npy" "$out/plate.npy" "$out/heat.npy"

printf '\nPictures:\n'
printf '  %s\n' "$out"/*.png

#!/usr/bin/env bash
# Makes report.png, the README's picture, from a page that `pprun --report` wrote.
# It needs Debian's chromium and pngquant.
set -euo pipefail
if (($# < 1 || $# > 2)); then
  echo "usage: $0 PAGE.html [HEIGHT]" >&2
  exit 2
fi
readonly most_bytes=200000
picture=$(realpath -- "$(dirname -- "$0")")/report.png
scratch=$(mktemp -d)
trap 'rm -rf -- "$scratch"' EXIT
cp -- "$1" "$scratch/page.html" # whose name needs no escaping in a URL

# Chromium's sandbox refuses to run as root.
chromium --headless --no-sandbox --disable-gpu --disable-background-networking --hide-scrollbars \
  --log-level=3 --user-data-dir="$scratch/profile" --window-size="1280,${2:-1500}" \
  --force-device-scale-factor=1.5 --screenshot="$scratch/full.png" "file://$scratch/page.html"
pngquant --nofs --strip --speed 1 --output "$scratch/small.png" 128 "$scratch/full.png"

if (($(stat -c %s "$scratch/small.png") > most_bytes)); then
  echo "$0: the picture is over $most_bytes bytes; give a smaller HEIGHT" >&2
  exit 1
fi
mv -- "$scratch/small.png" "$picture"
echo "$picture"

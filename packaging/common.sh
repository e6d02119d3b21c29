# shellcheck shell=bash disable=SC2034  # The variables are for the scripts that include this.
# What debs.sh and tarball.sh share. Both take BUILD_FOLDER OUTPUT_FOLDER.
set -euo pipefail
umask 022
export LC_ALL=C.UTF-8

fail() {
  echo "$(basename -- "$0"): $*" >&2
  exit 1
}

if (($# != 2)); then
  echo "usage: $0 BUILD_FOLDER OUTPUT_FOLDER" >&2
  exit 2
fi
[[ -f $1/CMakeCache.txt ]] || fail "$1 is not a build folder: run ./dev build"
mkdir -p -- "$2"
source_dir=$(realpath -- "$(dirname -- "${BASH_SOURCE[0]}")/..")
build=$(realpath -- "$1")
output=$(realpath -- "$2")
version=$(sed -n 's/^CMAKE_PROJECT_VERSION:STATIC=//p' "$build/CMakeCache.txt")
export SOURCE_DATE_EPOCH=${SOURCE_DATE_EPOCH:-$(date +%s)}
work=$(mktemp -d)
trap 'rm -rf -- "$work"' EXIT

# install_into PREFIX [OPTION]...
install_into() {
  DESTDIR='' cmake --install "$build" --prefix "$@" >/dev/null
}

# copy_notice DEBIAN_PACKAGE FOLDER
copy_notice() {
  local library
  library=$(dpkg-query --show --showformat '${source:Package}' "$1")
  install -D -m 644 -- "/usr/share/doc/${1%:*}/copyright" "$2/$library.copyright"
}

# Header-only libraries are compiled into our files, and their licences ask for a notice. Boost's
# does not, for machine code.
copy_embedded_notices() {
  local package
  for package in libcli11-dev libfmt-dev libspdlog-dev libstb-dev libxxhash-dev \
    nlohmann-json3-dev; do
    copy_notice "$package" "$1"
  done
}

copy_manual() {
  mkdir -p -- "$1/examples"
  cp -r -- "$source_dir/README.md" "$source_dir/docs" "$1"
  cp -- "$source_dir"/apps/examples/*.{c,stencil} "$1/examples"
}

refuse_build_paths() {
  local files
  if files=$(printf '%s/\n' "$source_dir/"{abi,apps,core,plugins} "$build" "$work" |
    grep -r -l -F -f - --exclude='*.md' -- "$@"); then
    fail "these files name a folder of this machine: $files"
  fi
}

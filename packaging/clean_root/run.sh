#!/usr/bin/env bash
# Usage: run.sh PACKAGES_FOLDER
# Bootstraps this machine's distribution into a clean root, and runs inside.sh there.
# It needs root. Status 77 means that this machine cannot do it.
#
# The root is a tmpfs in a private mount namespace, so it vanishes with the last process in it.
# Nothing is ever deleted recursively, and no mount can outlive the script.
set -euo pipefail
here=$(dirname -- "$(realpath -- "$0")")
cache=${XDG_CACHE_HOME:-$HOME/.cache}/perfport-dev/apt

if (($# == 1)); then
  isolated=(unshare --mount --propagation private --pid --fork --kill-child --mount-proc)
  root=$(mktemp -d)
  trap 'rmdir -- "$root"' EXIT
  # shellcheck disable=SC2016
  if ! reason=$("${isolated[@]}" sh -c 'mount -t tmpfs none "$0" && mknod "$0/null" c 1 3 &&
      chroot / true' "$root" 2>&1); then
    echo "a clean root needs root's right to mount and chroot: $reason"
    exit 77
  fi
  mkdir -p -- "$cache/partial"
  flock "$cache" "${isolated[@]}" "$here/run.sh" "$(realpath -- "$1")" "$root"
  exit
elif (($# != 2 || $$ != 1)); then
  echo "usage: $0 PACKAGES_FOLDER" >&2
  exit 2
fi
packages=$1
root=$2

# The distribution's own sources among those of this machine, and its way of reaching them.
# shellcheck source=/dev/null
read -r distribution release < <(source /etc/os-release && echo "${ID^} $VERSION_CODENAME")
# shellcheck disable=SC2016
sources=$(apt-get indextargets --format 'deb $(REPO_URI) $(RELEASE) $(COMPONENT)' \
  'Created-By: Packages' "Origin: $distribution" | sort -u)
if [[ -z $sources ]]; then
  echo "apt knows no source of $distribution's packages: run apt-get update" >&2
  exit 1
fi
apt_options=$(apt-config dump --no-empty --format '%f "%v";%n' Acquire |
  sed -n -E '/^Acquire::(Check-|https?::)/p')

mount -t tmpfs -o mode=755 none "$root"
mkdir -p "$root/var/cache/apt/archives" "$root/check"
mount --bind "$cache" "$root/var/cache/apt/archives"
mmdebstrap --quiet --mode=root --variant=apt --aptopt="$apt_options" \
  --skip=check/empty,download/empty,essential/unlink,cleanup/apt \
  "$release" "$root" - <<<"$sources"

mount -t proc proc "$root/proc"
mount -t sysfs -o ro sysfs "$root/sys"
cp -- /etc/hosts "$root/etc"
touch "$root/check/disposable"
cp -t "$root/check" -- "$packages"/*.{deb,tar.gz} "$here/inside.sh" \
  "$here/../../tests/package/consumer.c"
chroot "$root" env --ignore-environment --chdir=/check PATH=/usr/sbin:/usr/bin HOME=/check \
  ${http_proxy:+"http_proxy=$http_proxy"} DEBIAN_FRONTEND=noninteractive ./inside.sh

#!/usr/bin/env bash
# Usage: tarball.sh BUILD_FOLDER OUTPUT_FOLDER
# Makes a tarball of the whole install that works wherever it is unpacked.
# shellcheck source=packaging/common.sh
source "$(dirname -- "$0")/common.sh"

name=perfport-$version-linux-$(uname -m)
prefix=$work/$name
doc=$prefix/share/doc/perfport
install_into "$prefix" --strip
copy_manual "$doc"
cp -- "$source_dir/LICENSE" "$doc"
copy_embedded_notices "$doc/third-party"

# Boost and oneTBB come along. Drivers and the OpenCL loader must be the machine's own.
ldd "$prefix"/lib/*.so "$prefix"/lib/perfport/plugins/*.so "$prefix"/bin/* |
  awk '$1 ~ /^lib(boost_|tbb)/ { print $1, $3 }' | sort -u >"$work/libraries"
while read -r soname path; do
  install -m 644 -- "$path" "$prefix/lib/$soname"
  owner=$(dpkg-query --search "$(realpath -- "$path")") ||
    fail "cannot find the licence of $path, which is from no Debian package"
  copy_notice "${owner%%: *}" "$doc/third-party"
done <"$work/libraries"
# oneTBB's notice only refers to this text.
cp -L -t "$doc/third-party" /usr/share/common-licenses/Apache-2.0

refuse_build_paths "$prefix"
tar -C "$work" --sort=name --owner=0 --group=0 --numeric-owner --mode=go=rX \
  --mtime="@$SOURCE_DATE_EPOCH" -czf "$work/archive" "$name"
mv -- "$work/archive" "$output/$name.tar.gz"
echo "$output/$name.tar.gz"

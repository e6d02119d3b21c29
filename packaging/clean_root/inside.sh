#!/usr/bin/env bash
# What a user does with the packages, on a machine that has nothing. run.sh makes one.
set -euo pipefail
if [[ $PWD != /check || ! -e disposable ]]; then
  echo "inside.sh installs and removes packages: start it through run.sh" >&2
  exit 2
fi

fail() {
  echo "FAILED: $*"
  exit 1
}

step() {
  echo "[$SECONDS s] $*"
}

apt_get() {
  apt-get --yes --no-install-recommends "$@" >apt.log 2>&1 || fail "apt-get $*: $(<apt.log)"
}

# run_heat FILE DEVICE PLUGIN: the loop must run on PLUGIN, and give the interpreter's result.
run_heat() {
  rm -f result.npy
  pprun "$1" "${job[@]}" --device "$2" --out u=result.npy --json >report.json
  grep -q "\"device\": *\"$3:" report.json || fail "it did not run on $3: $(<report.json)"
  cmp result.npy expected.npy
}

# build_consumer [CC_OPTION]...
build_consumer() {
  pkg-config --cflags --libs perfport-compiler | xargs cc consumer.c -o consumer "$@" -lm
}

devices() {
  ppinfo --json | sed -n -E 's/.*"id": *"([a-z_0-9]+):.*/\1/p' | sort -u | xargs
}

expect_devices() {
  [[ $(devices) == "$1" ]] || fail "expected the devices '$1': $(ppinfo)"
}

# expect_reason PLUGIN PATTERN: ppinfo lists it as unusable, for that reason.
expect_reason() {
  local pattern="/$1\\.so\",[^}]*\"usable\": *false,[^}]*\"reason\": *\"[^\"]*($2)"
  [[ $(ppinfo --json) =~ $pattern ]] || fail "$1 should be unusable for '$2': $(ppinfo)"
}

step "The core alone brings no vendor's library"
apt_get install ./libperfport1_*.deb
! ldconfig -p | grep -i -E 'cuda|hip|opencl|tbb|boost' || fail "the core brought these"

step "The tarball works where it is unpacked, with no Boost, oneTBB or C compiler"
mkdir 'any where'
tar -xf ./*.tar.gz -C 'any where' --strip-components=1
tarball="$PWD/any where"
cp "$tarball/share/doc/perfport/examples/heat.c" .
job=(heat n=67 steps=10 u=plate.npy v=plate.npy)
interpret=("$tarball/bin/pprun" heat.c --device reference)
"${interpret[@]}" seed_plate n=67 u=zeros:67x67 --out u=plate.npy >/dev/null
"${interpret[@]}" "${job[@]}" --out u=expected.npy >/dev/null
! cmp --quiet plate.npy expected.npy || fail "the plate did not change"

step "With what the CPU plugin recommends, the tarball runs on the CPU and can be linked"
apt_get satisfy "$(dpkg-deb --field perfport-plugin-tbb_*.deb Recommends)"
! ldconfig -p | grep -E 'tbb|boost' || fail "the tarball should have to bring these"
PATH=$tarball/bin:$PATH run_heat heat.c tbb tbb
apt_get install pkgconf
PKG_CONFIG_PATH=$tarball/lib/pkgconfig build_consumer "-Wl,-rpath,$tarball/lib"
./consumer heat.c tbb
target=tbb:$(uname -m | sed 's/x86_64/x86-64/; s/aarch64/armv8-a/')
"$tarball/bin/ppcc" heat.c heat --target "$target" -o heat.bundle
rm -r -- "$tarball" .cache

step "The main job runs with the CPU plugin alone"
apt_get install ./{libperfport-compiler1,perfport-tools,perfport-plugin-tbb}_*.deb
expect_devices tbb
run_heat heat.c auto tbb

step "A bundle runs with no C compiler on the path"
mkdir no-compiler
ln -s /usr/bin/{cmp,grep,pprun,rm} no-compiler
PP_CACHE_DIR=/check/no-compiler/cache PATH=/check/no-compiler run_heat heat.bundle tbb tbb

step "A program builds against the headers"
apt_get install ./libperfport-dev_*.deb
build_consumer
./consumer heat.c tbb
sha256sum consumer /usr/bin/pprun /usr/lib/libperfport*.so.* >before.sums

step "The OpenCL plugin says that it has no driver, and then finds one"
apt_get install ./perfport-plugin-opencl_*.deb
expect_reason opencl 'platform|driver'
apt_get satisfy pocl-opencl-icd "$(dpkg-deb --field perfport-plugin-opencl_*.deb Suggests)"
devices=tbb
if dpkg --compare-versions "$(dpkg-query -W -f '${Version}' pocl-opencl-icd)" lt 5; then
  devices="opencl tbb"
  expect_devices "$devices"
  run_heat heat.c opencl opencl
  ./consumer heat.c opencl
else
  expect_reason opencl miscompile
fi

step "Plugins whose drivers are absent say so, and break nothing"
apt_get install ./perfport-plugin-*.deb
declare -A drivers=([cuda]=libcuda [hip]=libamdhip64 [webgpu]=Vulkan)
for plugin in "${!drivers[@]}"; do
  if compgen -G "perfport-plugin-${plugin}_*.deb" >/dev/null; then
    expect_reason "$plugin" "${drivers[$plugin]}"
  fi
done
expect_devices "$devices"
# With history, the choice would hang on how busy the machine was during the runs above.
PP_CACHE_DIR=$PWD/no-history run_heat heat.c auto tbb
sha256sum --check --quiet before.sums

step "Removal leaves nothing"
apt_get purge '?name(perfport)'
left=$(find / -xdev -path /check -prune -o -name '*perfport*' -print)
[[ -z $left ]] || fail "left behind: $left"
! ldconfig -p | grep perfport || fail "the loader still lists these"
step Passed

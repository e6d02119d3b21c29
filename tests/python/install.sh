#!/usr/bin/env bash
# Usage: install.sh wheel PYTHON BUILD_FOLDER
#        install.sh git PYTHON BUILD_FOLDER WERROR COMPILER_LAUNCHER
# Installs the package in a fresh environment outside the checkout, and runs the main job there.
set -euo pipefail
here=$(dirname -- "$(realpath -- "$0")")
python=$2
build=$3
work=$(mktemp -d)
trap 'rm -rf -- "$work"' EXIT
cd -- "$work"
unset PYTHONPATH PP_PLUGIN_PATH LD_LIBRARY_PATH
export PP_CACHE_DIR=$work/cache PIP_DISABLE_PIP_VERSION_CHECK=1

"$python" -m venv --without-pip "$work/an environment"
installed="$work/an environment/bin/python"
pip=("$python" -m pip --python "$installed" install --no-cache-dir)

if [[ $1 == wheel ]]; then
  "${pip[@]}" --no-index "$build"/dist/perfport-*.whl
else
  "$here/../package/snapshot.sh" "$work/perfport.git"
  # The build is isolated as a user's is, but ccache must see the paths and flags of our own.
  TMPDIR=$work CCACHE_BASEDIR=$work CCACHE_NOHASHDIR=1 CC=${CC:-cc} CXX=${CXX:-c++} \
    CMAKE_C_COMPILER_LAUNCHER=$5 CMAKE_CXX_COMPILER_LAUNCHER=$5 \
    CMAKE_BUILD_PARALLEL_LEVEL=$(nproc) "${pip[@]}" "git+file://$work/perfport.git" \
    --config-settings build-dir=build-wheel --config-settings "cmake.define.PP_WERROR=$4" \
    --config-settings "cmake.define.nanobind_DIR=$("$python" -m nanobind --cmake_dir)"
fi

cp -- "$here/installed.py" "$here/../../apps/examples/heat.c" .
"$installed" installed.py "$build"/lib/perfport/plugins/*.so

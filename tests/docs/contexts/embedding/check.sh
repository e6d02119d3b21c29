# shellcheck shell=bash
make
./app
rm heat.pp.* # They would hide CMake's.
cmake -B out -G Ninja
cmake --build out
out/app
out/stencil

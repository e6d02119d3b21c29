# shellcheck shell=bash
cmake -B out -G Ninja
cmake --build out
out/app

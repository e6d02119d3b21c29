# shellcheck shell=bash
"$PYTHON" main.py
cmake -B out -G Ninja
cmake --build out
out/app

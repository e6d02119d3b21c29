# shellcheck shell=bash
for refused in rows.c swarm.c; do
  (! ppcc $refused --check) | grep ': refused:.*pointer'
done
cmake -B out -G Ninja
cmake --build out
out/app

#!/usr/bin/env bash
# Each public header compiles alone and twice over, with no warning: a C header as C99 and as C++.
set -euo pipefail
cd -- "$(dirname -- "$(realpath -- "$0")")/../../abi/include"

# compile HEADER LANGUAGE STANDARD
compile() {
  echo "$1 as $3"
  printf '#include <%s>\n' "$1" "$1" |
    gcc -x "$2" "-std=$3" -I . -pedantic -Wall -Wextra -Wshadow -Wundef -Werror -fsyntax-only -
}

shopt -s globstar nullglob
for header in perfport/**/*.h; do
  compile "$header" c c99
  compile "$header" c++ c++11
  compile "$header" c++ c++20
done
for header in perfport/**/*.hpp; do
  compile "$header" c++ c++17
done
compile perfport/perfport.hpp c++ c++20

# The calls of primitives.h are macros, which only a use puts to the test.
for language in c:c11 c++:c++11; do
  gcc -x "${language%:*}" "-std=${language#*:}" -I . -pedantic -Wall -Wextra -Wshadow -Werror \
    -Wno-unknown-pragmas -fsyntax-only ../../tests/language/cases/primitives.c
done

# shellcheck shell=bash
read -ra flags < <(pkg-config --cflags --libs perfport-mpi)
mpicc main.c -o program "${flags[@]}" -Wl,-rpath,"$PREFIX/lib"
mpirun -np 2 ./program

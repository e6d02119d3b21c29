# shellcheck shell=bash
# Only compiled. tests/interop and apps/examples/cuda-stream run such code where there is a card.
if ! command -v nvcc || ! pkg-config --exists mpi-c; then
  echo "needs nvcc and MPI's headers"
  exit 77
fi
read -ra flags < <(pkg-config --cflags-only-I perfport mpi-c)
nvcc -c sharing.cu -DOMPI_SKIP_MPICXX "${flags[@]}"

# The examples are plain C. Built without OpenMP, they are the serial oracle of the tools' tests.
add_library(pp-examples-serial STATIC EXCLUDE_FROM_ALL
  blur.c dot.c flat_data.c fractal.c from_cuda.c from_kokkos.c from_openacc.c from_openmp.c
  greyscale.c heat.c histogram.c saxpy.c stencil_scenes.c yax.c)
target_compile_options(pp-examples-serial PRIVATE -Wno-unknown-pragmas -ffp-contract=off)
target_link_libraries(pp-examples-serial PUBLIC m)

# cuda-stream needs nvcc, so it is built only against an install.
add_subdirectory(embed)
add_subdirectory(own-kernels)
# bin/ holds only what is installed.
set_target_properties(embed own-kernels PROPERTIES
  RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/examples)

if(TARGET perfport::mpi)
  add_subdirectory(mpi-halo)
  set_target_properties(mpi-halo PROPERTIES RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/examples)
endif()

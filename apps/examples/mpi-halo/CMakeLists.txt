cmake_minimum_required(VERSION 3.25)
project(mpi-halo LANGUAGES C)

if(NOT TARGET perfport::core)
  find_package(perfport REQUIRED)
  find_package(MPI REQUIRED COMPONENTS C)
endif()

add_executable(mpi-halo mpi-halo.c)
target_link_libraries(mpi-halo PRIVATE perfport::mpi MPI::MPI_C)

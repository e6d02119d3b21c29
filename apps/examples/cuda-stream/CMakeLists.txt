cmake_minimum_required(VERSION 3.25)
# PTX for the oldest card that CUDA 13 supports runs on every later one.
set(CMAKE_CUDA_ARCHITECTURES 75 CACHE STRING "The cards to compile this program's own kernels for")
project(cuda-stream LANGUAGES CUDA)

find_package(perfport REQUIRED)

add_executable(cuda-stream main.cu)
target_link_libraries(cuda-stream PRIVATE perfport::compiler)
target_compile_definitions(cuda-stream PRIVATE SMOOTH_PATH="${CMAKE_CURRENT_SOURCE_DIR}/smooth.c")

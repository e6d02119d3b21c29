find_program(PP_NVCC nvcc HINTS ${PP_CUDA_INCLUDE_DIR}/../bin DOC "The nvcc that compiles CUB")
if(PP_NVCC AND NOT DEFINED CMAKE_CUDA_COMPILER)
  # Leaves it out if nvcc does not accept the host's compiler.
  include(CheckLanguage)
  if(NOT DEFINED ENV{CUDACXX})
    set(ENV{CUDACXX} ${PP_NVCC})
  endif()
  check_language(CUDA)
endif()
if(NOT CMAKE_CUDA_COMPILER)
  message(STATUS "Vendor library cub: left out, since no working nvcc was found")
  return()
endif()

if(NOT DEFINED CMAKE_CUDA_ARCHITECTURES AND NOT DEFINED ENV{CUDAARCHS})
  set(CMAKE_CUDA_ARCHITECTURES 90 CACHE STRING "The cards that CUB is compiled for")
endif()
if(NOT CMAKE_CUDA_COMPILER_LAUNCHER)
  set(CMAKE_CUDA_COMPILER_LAUNCHER ${CMAKE_CXX_COMPILER_LAUNCHER})
endif()
enable_language(CUDA)
set(CMAKE_CUDA_FLAGS_RELEASE "-O1 -DNDEBUG") # This is for the host, which only launches.
if(NOT CMAKE_CUDA_COMPILER_VERSION MATCHES "^13\\.")
  message(STATUS "Vendor library cub: left out, since it needs nvcc 13")
  return()
endif()

# nvcc reads the project's warning options differently.
get_directory_property(cxx_options COMPILE_OPTIONS)
set_directory_properties(PROPERTIES COMPILE_OPTIONS "$<$<COMPILE_LANGUAGE:CXX>:${cxx_options}>")

add_vendor_library(cuda cub histogram.cu library.cpp probe.cu random.cu reduce.cu
  reduce_by_key.cu scan.cu segmented_scan.cu select.cu sort.cu)
target_link_libraries(pp-vendor-cub PRIVATE pp-vendor-toolkit)
target_compile_definitions(pp-vendor-cub PRIVATE CCCL_DISABLE_NVTX)
target_compile_options(pp-vendor-cub PRIVATE "$<$<COMPILE_LANGUAGE:CUDA>:-Xfatbin=-compress-all>")
set_target_properties(pp-vendor-cub PROPERTIES
  CUDA_STANDARD 17
  CUDA_RUNTIME_LIBRARY Static
  INSTALL_RPATH_USE_LINK_PATH OFF)

# CUB's licence asks for its notice, which is only at the top of its headers.
find_file(PP_CUB_HEADER cub/cub.cuh
  HINTS ${CMAKE_CUDA_TOOLKIT_INCLUDE_DIRECTORIES} PATH_SUFFIXES cccl REQUIRED)
file(READ ${PP_CUB_HEADER} text)
string(FIND "${text}" "*/" end)
string(SUBSTRING "${text}" 0 ${end} text)
file(WRITE ${CMAKE_CURRENT_BINARY_DIR}/cub.copyright "${text}*/\n\n"
  "cub.so also holds parts of Thrust and libcu++, under the Apache License 2.0, and NVIDIA's CUDA\n"
  "runtime, under the licence of the CUDA toolkit.\n")
install(FILES ${CMAKE_CURRENT_BINARY_DIR}/cub.copyright
  DESTINATION share/doc/perfport/third-party COMPONENT plugin-cuda)

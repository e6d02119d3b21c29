cmake_minimum_required(VERSION 3.25)
project(perfport-cuda LANGUAGES CXX)

if(NOT COMMAND perfport_add_plugin)
  find_package(perfport REQUIRED)
endif()

# Only the headers are needed: the driver and NVRTC are opened at run time.
find_path(PP_CUDA_INCLUDE_DIR nvrtc.h
  HINTS ${CUDAToolkit_ROOT} ENV CUDA_PATH ENV CUDA_HOME
  PATHS /usr/local/cuda /opt/cuda
  PATH_SUFFIXES include
  DOC "The folder that holds cuda.h and nvrtc.h")
if(NOT EXISTS "${PP_CUDA_INCLUDE_DIR}/cuda.h")
  message(STATUS
    "Plugin cuda: left out, since cuda.h and nvrtc.h were not found (set CUDA_PATH to a toolkit)")
  return()
endif()

perfport_add_plugin(cuda
  SOURCES compiler.cpp device.cpp discovery.cpp driver.cpp foreign.cpp graph.cpp library.cpp
          module.cpp nvrtc.cpp plugin.cpp queue.cpp target.cpp
  LIBRARIES ${CMAKE_DL_LIBS})
target_include_directories(pp-plugin-cuda SYSTEM PRIVATE ${PP_CUDA_INCLUDE_DIR})

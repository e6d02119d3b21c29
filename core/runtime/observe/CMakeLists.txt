target_sources(pp-runtime PRIVATE
  nvtx.cpp observers.cpp subscribers.cpp timer.cpp trace.cpp trace_file.cpp)
target_sources(perfport PRIVATE api.cpp)
set_source_files_properties(
  api.cpp nvtx.cpp observers.cpp subscribers.cpp trace.cpp trace_file.cpp
  TARGET_DIRECTORY pp-runtime PROPERTIES COMPILE_OPTIONS -Os)

find_path(PP_NVTX_INCLUDE_DIR nvtx3/nvToolsExt.h
  HINTS ${CUDAToolkit_ROOT} ENV CUDA_PATH ENV CUDA_HOME
  PATHS /usr/local/cuda /opt/cuda
  PATH_SUFFIXES include
  DOC "The folder that holds nvtx3/")
if(PP_NVTX_INCLUDE_DIR)
  set_property(SOURCE nvtx.cpp TARGET_DIRECTORY pp-runtime
    APPEND PROPERTY COMPILE_OPTIONS -DPP_HAS_NVTX -idirafter${PP_NVTX_INCLUDE_DIR})
else()
  message(STATUS "NVTX ranges: left out, since nvtx3/ was not found (set CUDA_PATH to a toolkit)")
endif()

# These build with a plugin author's flags, so the sanitizers would add nothing.
if(PP_SANITIZE)
  return()
endif()

# The projects that the tests configure use this build's tools, and find the same drivers.
set(settings "")
foreach(name
    CMAKE_C_COMPILER CMAKE_C_COMPILER_LAUNCHER CMAKE_CXX_COMPILER CMAKE_CXX_COMPILER_LAUNCHER
    OpenCL_INCLUDE_DIR OpenCL_LIBRARY PP_CUDA_INCLUDE_DIR PP_HIP_INCLUDE_DIR PP_WGPU_DIR TBB_DIR)
  string(APPEND settings "set(${name} [==[${${name}}]==] CACHE STRING \"\")\n")
endforeach()
file(CONFIGURE OUTPUT settings.cmake CONTENT "@settings@" @ONLY)

pp_add_test(sdk-test SOURCES sdk_test.cpp)
target_compile_definitions(sdk-test PRIVATE
  PP_BINARY_DIR="${PROJECT_BINARY_DIR}"
  PP_CMAKE="${CMAKE_COMMAND}")

cmake_minimum_required(VERSION 3.25)
project(perfport-hip LANGUAGES CXX)

if(NOT COMMAND perfport_add_plugin)
  find_package(perfport REQUIRED)
endif()

# Only the headers are needed: ROCm is opened at run time. Its own CMake package would need hipcc.
find_path(PP_HIP_INCLUDE_DIR hip/hiprtc.h
  HINTS ENV ROCM_PATH
  PATHS /opt/rocm
  PATH_SUFFIXES include
  DOC "The folder that holds hip/hip_runtime_api.h and hip/hiprtc.h")
if(NOT EXISTS "${PP_HIP_INCLUDE_DIR}/hip/hip_runtime_api.h")
  message(STATUS "Plugin hip: left out, since HIP's headers were not found "
                 "(install libamdhip64-dev, or set ROCM_PATH)")
  return()
endif()
find_package(nlohmann_json 3.10 REQUIRED)

add_library(pp-hip-headers INTERFACE)
target_include_directories(pp-hip-headers SYSTEM INTERFACE ${PP_HIP_INCLUDE_DIR})
target_compile_definitions(pp-hip-headers INTERFACE
  __HIP_PLATFORM_AMD__ __HIP_DISABLE_CPP_FUNCTIONS__)

perfport_add_plugin(hip
  SOURCES code_object.cpp compiler.cpp device.cpp discovery.cpp driver.cpp foreign.cpp helper.cpp
          library.cpp module.cpp plugin.cpp queue.cpp target.cpp
  LIBRARIES pp-hip-headers nlohmann_json::nlohmann_json ${CMAKE_DL_LIBS})

# The plugin looks for its helper one folder up from itself.
get_target_property(plugins pp-plugin-hip LIBRARY_OUTPUT_DIRECTORY)
cmake_path(GET plugins PARENT_PATH helpers)
add_executable(pp-hiprtc helper_main.cpp library.cpp)
set_target_properties(pp-hiprtc PROPERTIES RUNTIME_OUTPUT_DIRECTORY ${helpers})
target_link_libraries(pp-hiprtc PRIVATE perfport::plugin-sdk pp-hip-headers ${CMAKE_DL_LIBS})
add_dependencies(pp-plugin-hip pp-hiprtc)
install(TARGETS pp-hiprtc RUNTIME DESTINATION lib/perfport COMPONENT plugin-hip)

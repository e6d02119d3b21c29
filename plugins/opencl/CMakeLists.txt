cmake_minimum_required(VERSION 3.25)
project(perfport-opencl LANGUAGES CXX)

if(NOT COMMAND perfport_add_plugin)
  find_package(perfport REQUIRED)
endif()

find_package(OpenCL 1.2 QUIET)
if(NOT OpenCL_FOUND)
  message(STATUS
    "Plugin opencl: left out, since the ICD loader was not found (install ocl-icd-opencl-dev)")
  return()
endif()

perfport_add_plugin(opencl
  SOURCES compiler.cpp device.cpp discovery.cpp driver.cpp foreign.cpp module.cpp plugin.cpp
          pocl.cpp queue.cpp
  LIBRARIES OpenCL::OpenCL)

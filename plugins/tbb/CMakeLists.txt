cmake_minimum_required(VERSION 3.25)
project(perfport-tbb LANGUAGES CXX)

if(NOT COMMAND perfport_add_plugin)
  find_package(perfport REQUIRED)
endif()

find_package(TBB 2021 CONFIG QUIET)
if(NOT TBB_FOUND)
  message(STATUS "Plugin tbb: left out, since oneTBB was not found (install libtbb-dev)")
  return()
endif()

perfport_add_plugin(tbb
  SOURCES compiler.cpp device.cpp discovery.cpp module.cpp plugin.cpp process.cpp queue.cpp
          target.cpp team.cpp
  LIBRARIES TBB::tbb ${CMAKE_DL_LIBS})

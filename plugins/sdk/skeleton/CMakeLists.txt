cmake_minimum_required(VERSION 3.25)
project(perfport-skeleton LANGUAGES CXX)

find_package(perfport REQUIRED)

# DRIVER: find your driver here, and add it to LIBRARIES.
perfport_add_plugin(skeleton
  SOURCES code.cpp device.cpp plugin.cpp queue.cpp
  LIBRARIES ${CMAKE_DL_LIBS})

cmake_minimum_required(VERSION 3.25)
project(plain LANGUAGES C)

find_package(perfport REQUIRED)
perfport_add_plugin(plain SOURCES faulty_plugin.c LIBRARIES ${CMAKE_DL_LIBS})

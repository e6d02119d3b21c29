cmake_minimum_required(VERSION 3.25)
project(own-kernels LANGUAGES C)

if(NOT TARGET perfport::core)
  find_package(perfport REQUIRED)
endif()

add_executable(own-kernels main.c)
target_link_libraries(own-kernels PRIVATE perfport::core)

# Each kernel becomes a list of bytes for main.c to include, so the program needs no files.
foreach(kernel IN ITEMS saxpy.c saxpy.cl saxpy.cu)
  file(READ ${kernel} hex HEX)
  string(REGEX REPLACE "(..)" "0x\\1," bytes ${hex})
  file(CONFIGURE OUTPUT ${kernel}.inc CONTENT "${bytes}0\n")
  set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS ${kernel})
endforeach()
target_include_directories(own-kernels PRIVATE ${CMAKE_CURRENT_BINARY_DIR})

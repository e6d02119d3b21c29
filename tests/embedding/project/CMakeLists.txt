cmake_minimum_required(VERSION 3.25)
project(application LANGUAGES C)
find_package(perfport REQUIRED)

add_executable(application main.c)
target_link_libraries(application m) # The signature without keywords must stay possible.
perfport_add_kernels(application src/answer.c
  FUNCTIONS answer
  FP exact
  DEFINES "OFFSET=(1 + 1)"
  INCLUDE_DIRECTORIES "my include")

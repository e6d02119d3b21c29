cmake_minimum_required(VERSION 3.25)
project(embed LANGUAGES CXX)

if(NOT TARGET perfport::core)
  find_package(perfport REQUIRED)
endif()

add_executable(embed embed.cpp)
target_compile_features(embed PRIVATE cxx_std_17)
perfport_add_kernels(embed heat.c)

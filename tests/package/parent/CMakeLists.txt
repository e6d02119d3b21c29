# A project that fetches perfport, and has its own ideas about flags and folders.
cmake_minimum_required(VERSION 3.25)
project(parent LANGUAGES C)
enable_testing()

set(CMAKE_RUNTIME_OUTPUT_DIRECTORY_RELEASE ${PROJECT_BINARY_DIR}/programs)
set(CMAKE_LIBRARY_OUTPUT_DIRECTORY_RELEASE ${PROJECT_BINARY_DIR}/libraries)
set(CMAKE_RELEASE_POSTFIX -release)
set(CMAKE_INSTALL_RPATH $ORIGIN/../lib)

function(list_settings result)
  get_directory_property(settings COMPILE_OPTIONS)
  foreach(name IN ITEMS BUILD_TYPE C_FLAGS C_FLAGS_RELEASE CXX_STANDARD INSTALL_RPATH INSTALL_PREFIX
      EXPORT_COMPILE_COMMANDS RUNTIME_OUTPUT_DIRECTORY LIBRARY_OUTPUT_DIRECTORY RELEASE_POSTFIX)
    list(APPEND settings "${name}=${CMAKE_${name}}")
  endforeach()
  set(${result} "${settings}" PARENT_SCOPE)
endfunction()

list_settings(before)
include(FetchContent)
FetchContent_Declare(perfport GIT_REPOSITORY ${REPOSITORY} GIT_TAG main SOURCE_DIR ${CHECKOUT})
FetchContent_MakeAvailable(perfport)
list_settings(after)
if(NOT before STREQUAL after)
  message(FATAL_ERROR "perfport changed our settings from\n${before}\nto\n${after}")
endif()

add_executable(consumer ../consumer.c)
target_include_directories(consumer PRIVATE ${perfport_SOURCE_DIR}/apps/examples)
target_link_libraries(consumer PRIVATE perfport::compiler m)
install(TARGETS consumer)

# It uses perfport_add_kernels.
add_subdirectory(${perfport_SOURCE_DIR}/apps/examples/embed embed)

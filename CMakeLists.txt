cmake_minimum_required(VERSION 3.25)
project(perfport VERSION 0.1.0 LANGUAGES C CXX)

option(PP_BUILD_TESTS "Build the tests" ${PROJECT_IS_TOP_LEVEL})
option(PP_BUILD_TOOLS "Build ppinfo, pprun and ppbench, as well as ppcc" ${PROJECT_IS_TOP_LEVEL})
option(PP_BUILD_MPI "Build libperfport-mpi and pprun-mpi, if MPI is found"
  ${PROJECT_IS_TOP_LEVEL})
option(PP_BUILD_PYTHON "Build the Python package, if Python and nanobind are found"
  ${PROJECT_IS_TOP_LEVEL})
option(PP_WERROR "Treat warnings as errors" OFF)
set(PP_SANITIZE "" CACHE STRING "Sanitizers to build with, such as address,undefined")

if(PP_BUILD_TESTS AND NOT PP_BUILD_TOOLS)
  message(FATAL_ERROR "The tests run the tools: set PP_BUILD_TOOLS=ON or PP_BUILD_TESTS=OFF")
endif()
get_property(multi_config GLOBAL PROPERTY GENERATOR_IS_MULTI_CONFIG)
if(multi_config)
  message(FATAL_ERROR "perfport finds its plugins beside its library, where a multi-configuration "
                      "generator does not put them. Use Ninja or Unix Makefiles, or install it")
endif()

if(PROJECT_IS_TOP_LEVEL AND NOT CMAKE_BUILD_TYPE)
  set(CMAKE_BUILD_TYPE Release CACHE STRING "Build type" FORCE)
endif()
# Speed is in the generated code, so -O3 would only lengthen the build.
set(CMAKE_CXX_FLAGS_RELEASE "-O2 -DNDEBUG")

set(CMAKE_CXX_STANDARD 20)
set(CMAKE_CXX_STANDARD_REQUIRED ON)
set(CMAKE_CXX_EXTENSIONS OFF)
set(CMAKE_CXX_VISIBILITY_PRESET hidden)
set(CMAKE_VISIBILITY_INLINES_HIDDEN ON)
set(CMAKE_POSITION_INDEPENDENT_CODE ON)
if(PROJECT_IS_TOP_LEVEL)
  set(CMAKE_EXPORT_COMPILE_COMMANDS ON)
endif()

# The build tree mirrors the install tree, and either can be moved.
set(CMAKE_RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/bin)
set(CMAKE_LIBRARY_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/lib)
string(TOUPPER "${CMAKE_BUILD_TYPE}" config) # A parent project's settings for it would win.
unset(CMAKE_RUNTIME_OUTPUT_DIRECTORY_${config})
unset(CMAKE_LIBRARY_OUTPUT_DIRECTORY_${config})
unset(CMAKE_${config}_POSTFIX)
set(CMAKE_INSTALL_RPATH "$ORIGIN;$ORIGIN/../lib")
set(CMAKE_INSTALL_RPATH_USE_LINK_PATH ON)
# CMake pads a build RPATH with empty elements, which the loader reads as the current directory.
set(CMAKE_BUILD_WITH_INSTALL_RPATH ON)

# Zero is the default of every field of the ABI's structs, so initialisers leave most out.
add_compile_options(-Wall -Wextra -Wshadow -Wno-missing-field-initializers)
if(PP_WERROR)
  add_compile_options(-Werror)
endif()
if(PP_SANITIZE)
  add_compile_options(-fsanitize=${PP_SANITIZE} -fno-sanitize-recover=all -fno-omit-frame-pointer)
  add_link_options(-fsanitize=${PP_SANITIZE})
endif()

add_subdirectory(abi)
add_subdirectory(core/runtime)
add_subdirectory(core/compiler)
add_subdirectory(core/algorithms)
if(PP_BUILD_MPI)
  set(MPI_CXX_SKIP_MPICXX ON)
  find_package(MPI QUIET COMPONENTS C CXX)
  add_subdirectory(core/mpi)
endif()
add_subdirectory(plugins)
add_subdirectory(plugins/algorithms) # From here, so that the target plugins/all stays quick.
if(SKBUILD)
  add_subdirectory(apps EXCLUDE_FROM_ALL) # The wheel needs only a library from there.
else()
  add_subdirectory(apps)
endif()
# A sanitizer's library would have to be loaded before the interpreter.
if(PP_BUILD_PYTHON AND NOT PP_SANITIZE)
  add_subdirectory(abi/python)
endif()
if(PP_BUILD_TESTS)
  enable_testing()
  add_subdirectory(tests)
endif()

# Plugins and tools install themselves. The core finds its files relative to lib/, so the layout is
# fixed, and not that of GNUInstallDirs. Every file is in one of the components core, compiler, dev,
# tools, mpi, mpi-dev, mpi-tools and plugin-NAME, each of which becomes a package.
install(TARGETS perfport EXPORT perfport
  LIBRARY DESTINATION lib COMPONENT core NAMELINK_COMPONENT dev)
install(TARGETS pp-probe RUNTIME DESTINATION lib/perfport COMPONENT core)
install(TARGETS perfport-compiler EXPORT perfport
  LIBRARY DESTINATION lib COMPONENT compiler NAMELINK_COMPONENT dev)
add_subdirectory(packaging)

# A parent project's program needs the plugins to run, even if it is the only target asked for.
if(NOT PROJECT_IS_TOP_LEVEL)
  get_directory_property(plugin_folders DIRECTORY plugins SUBDIRECTORIES)
  foreach(folder IN LISTS plugin_folders)
    get_directory_property(targets DIRECTORY ${folder} BUILDSYSTEM_TARGETS)
    if(targets)
      add_dependencies(perfport ${targets})
    endif()
  endforeach()
endif()

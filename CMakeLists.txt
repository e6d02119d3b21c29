cmake_minimum_required(VERSION 3.25)
project(perfport VERSION 0.1.0 LANGUAGES C CXX)

option(PP_BUILD_TESTS "Build the tests" ${PROJECT_IS_TOP_LEVEL})
option(PP_WERROR "Treat warnings as errors" OFF)
set(PP_SANITIZE "" CACHE STRING "Sanitizers to build with, such as address,undefined")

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
set(CMAKE_EXPORT_COMPILE_COMMANDS ON)

# The build tree mirrors the install tree, and either can be moved.
set(CMAKE_RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/bin)
set(CMAKE_LIBRARY_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/lib)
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
add_subdirectory(plugins)
add_subdirectory(apps)
if(PP_BUILD_TESTS)
  enable_testing()
  add_subdirectory(tests)
endif()

# Plugins and tools install themselves. The core finds its files relative to lib/, so the layout is
# fixed, and not that of GNUInstallDirs. Every file is in one of the components core, compiler, dev,
# tools and plugin-NAME, each of which becomes a package.
install(TARGETS perfport EXPORT perfport
  LIBRARY DESTINATION lib COMPONENT core NAMELINK_COMPONENT dev)
install(TARGETS pp-probe RUNTIME DESTINATION lib/perfport COMPONENT core)
install(TARGETS perfport-compiler EXPORT perfport
  LIBRARY DESTINATION lib COMPONENT compiler NAMELINK_COMPONENT dev)

include(CMakePackageConfigHelpers)
write_basic_package_version_file(perfport-config-version.cmake COMPATIBILITY AnyNewerVersion)
install(FILES ${PROJECT_BINARY_DIR}/perfport-config-version.cmake
  DESTINATION lib/cmake/perfport COMPONENT dev)
install(EXPORT perfport NAMESPACE perfport:: FILE perfport-targets.cmake
  DESTINATION lib/cmake/perfport COMPONENT dev)
if(TARGET perfport::ppcc)
  install(EXPORT perfport-tools NAMESPACE perfport:: DESTINATION lib/cmake/perfport COMPONENT tools)
endif()

file(GLOB sources CONFIGURE_DEPENDS ir/*.cpp support/*.cpp)
add_library(pp-ir STATIC ${sources})
target_include_directories(pp-ir PUBLIC ${CMAKE_CURRENT_SOURCE_DIR})
target_include_directories(pp-ir SYSTEM PRIVATE ${PP_XXHASH_INCLUDE_DIR})
target_link_libraries(pp-ir PUBLIC perfport::abi)
# Constants are folded, and the reference runs, with C's unfused arithmetic.
target_compile_options(pp-ir PRIVATE -ffp-contract=off)

add_subdirectory(frontend)

file(GLOB sources CONFIGURE_DEPENDS
  analysis/*.cpp restructure/*.cpp fusion/*.cpp schedule/*.cpp stencil/*.cpp
  emit/*.cpp emit/wgsl/*.cpp)
add_library(pp-passes STATIC ${sources}
  listing.cpp bundle/foresee.cpp bundle/match.cpp bundle/stencils.cpp)
target_link_libraries(pp-passes PUBLIC pp-ir)

set(wgsl_library "")
foreach(name integers floats functions trigonometry erf)
  set(file emit/wgsl/library/${name}.wgsl)
  set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS ${file})
  file(READ ${file} text)
  string(APPEND wgsl_library "R\"wgsl(${text}\n)wgsl\"\n")
endforeach()
file(CONFIGURE OUTPUT wgsl_library.inc CONTENT "@wgsl_library@" @ONLY)
set_source_files_properties(emit/wgsl/library.cpp PROPERTIES
  INCLUDE_DIRECTORIES ${CMAKE_CURRENT_BINARY_DIR})

find_package(nlohmann_json 3.10 REQUIRED)

file(GLOB sources CONFIGURE_DEPENDS
  api.cpp bundle/bundle*.cpp checkpoint/*.cpp dsl/*.cpp exec/*.cpp run/*.cpp split/*.cpp
  verify/*.cpp)
add_library(perfport-compiler SHARED ${sources})
add_library(perfport::compiler ALIAS perfport-compiler)
set_target_properties(perfport-compiler PROPERTIES
  EXPORT_NAME compiler
  SOVERSION 1
  LINK_DEPENDS ${PROJECT_SOURCE_DIR}/core/exports.map)
target_compile_definitions(perfport-compiler PRIVATE PP_VERSION="${PROJECT_VERSION}")
target_link_libraries(perfport-compiler
  PUBLIC perfport::core
  PRIVATE pp-frontend pp-passes nlohmann_json::nlohmann_json)
target_include_directories(perfport-compiler SYSTEM PRIVATE ${PP_XXHASH_INCLUDE_DIR})
set_source_files_properties(bundle/bundle.cpp checkpoint/index.cpp PROPERTIES COMPILE_OPTIONS -Os)
target_link_options(perfport-compiler PRIVATE
  LINKER:--version-script=${PROJECT_SOURCE_DIR}/core/exports.map)

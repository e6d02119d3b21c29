# The conformance suite itself is in apps/ppinfo. These run it, on real devices and broken plugins.
find_package(nlohmann_json REQUIRED)

set(third_party ${PROJECT_BINARY_DIR}/tests/third-party)
aux_source_directory(${PROJECT_SOURCE_DIR}/plugins/sdk/skeleton skeleton_sources)
perfport_add_plugin(skeleton
  SOURCES ${skeleton_sources} LIBRARIES ${CMAKE_DL_LIBS} OUTPUT_DIRECTORY ${third_party}/skeleton)
target_compile_options(pp-plugin-skeleton PRIVATE -O0)
perfport_add_plugin(faulty
  SOURCES faulty_plugin.c LIBRARIES ${CMAKE_DL_LIBS} OUTPUT_DIRECTORY ${third_party}/faulty)

pp_add_test(conformance-test
  SOURCES devices_test.cpp faults_test.cpp plugins_test.cpp ppinfo_run.cpp
  LIBRARIES pp-conformance-base perfport::core nlohmann_json::nlohmann_json)
string(COMPARE NOTEQUAL "${PP_SANITIZE}" "" sanitized)
target_compile_definitions(conformance-test PRIVATE PP_SANITIZED=${sanitized})

add_dependencies(conformance-test ppinfo pp-plugin-faulty pp-plugin-skeleton)
if(TARGET pp-plugin-opencl)
  find_package(OpenCL REQUIRED)
  add_library(pp-version-layer MODULE version_layer.c)
  target_include_directories(pp-version-layer PRIVATE ${OpenCL_INCLUDE_DIRS})
  set_target_properties(pp-version-layer PROPERTIES
    C_VISIBILITY_PRESET default LIBRARY_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/tests)
  add_dependencies(conformance-test pp-version-layer)
endif()
foreach(plugin IN ITEMS pp-plugin-cuda pp-plugin-hip pp-plugin-opencl pp-plugin-tbb)
  if(TARGET ${plugin})
    add_dependencies(conformance-test ${plugin})
  endif()
endforeach()

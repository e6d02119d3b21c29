find_package(GTest REQUIRED)

# A GoogleTest program, built into tests/ and run by CTest as one test, or as SHARDS tests that can
# run side by side. It finds the build tree from its own path and its data under PP_TEST_SOURCE_DIR
# or this checkout, so it can be moved.
function(pp_add_test name)
  cmake_parse_arguments(ARG "" "SHARDS" "SOURCES;LIBRARIES" ${ARGN})
  add_executable(${name} ${ARG_SOURCES})
  set_target_properties(${name} PROPERTIES RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/tests)
  target_compile_options(${name} PRIVATE -O0) # Optimising tests costs more than it saves.
  target_link_libraries(${name} PRIVATE pp-test-support ${ARG_LIBRARIES})
  if(NOT ARG_SHARDS)
    add_test(NAME ${name} COMMAND ${name})
    return()
  endif()
  math(EXPR last "${ARG_SHARDS} - 1")
  foreach(shard RANGE ${last})
    add_test(NAME ${name}-${shard} COMMAND ${name})
    set_tests_properties(${name}-${shard} PROPERTIES
      ENVIRONMENT "GTEST_TOTAL_SHARDS=${ARG_SHARDS};GTEST_SHARD_INDEX=${shard}")
  endforeach()
endfunction()

add_subdirectory(support)
add_subdirectory(runtime)
add_subdirectory(conformance)
add_subdirectory(frontend)
add_subdirectory(compiler)
add_subdirectory(language)
add_subdirectory(tools)
add_subdirectory(package)
add_subdirectory(bench)
add_subdirectory(abi)
add_subdirectory(bundle)
add_subdirectory(embedding)
add_subdirectory(hip)
add_subdirectory(interop)
add_subdirectory(sdk)
add_subdirectory(survival)

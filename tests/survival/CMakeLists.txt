add_library(pp-survival-calls STATIC calls.cpp)
target_include_directories(pp-survival-calls PUBLIC ${PROJECT_SOURCE_DIR}/apps)
target_compile_options(pp-survival-calls PRIVATE -O0 -Wno-unknown-pragmas)
target_link_libraries(pp-survival-calls PUBLIC pp-test-support perfport::compiler)

add_executable(survival-host bad_disk.cpp host.cpp)
target_compile_options(survival-host PRIVATE -O0)
target_link_libraries(survival-host PRIVATE pp-survival-calls ${CMAKE_DL_LIBS})

# Without the compiler library, so that a build for ThreadSanitizer is short.
add_executable(survival-stress stress.cpp)
target_include_directories(survival-stress PRIVATE ${PROJECT_SOURCE_DIR}/apps)
target_compile_options(survival-stress PRIVATE -O1)
target_link_libraries(survival-stress PRIVATE pp-test-support perfport::core)
add_dependencies(survival-stress pp-mock-plugin)

set_target_properties(survival-host survival-stress PROPERTIES
  RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/tests)

set(sources injection_test.cpp process_test.cpp source_test.cpp structs_test.cpp)
if(PP_SANITIZE)
  add_test(NAME survival-stress COMMAND survival-stress 40000)
else()
  add_test(NAME survival-stress COMMAND survival-stress)
  list(APPEND sources numbers_test.cpp) # Its time goes to device code, which no sanitizer sees.
endif()
pp_add_test(survival-tests
  SOURCES ${sources}
  LIBRARIES pp-mock-fixture pp-survival-calls ${CMAKE_DL_LIBS})
add_dependencies(survival-tests survival-host pp-mock-plugin)

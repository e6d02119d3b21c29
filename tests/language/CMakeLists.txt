# The cases' notation, their arguments and the gcc oracle, for other suites too.
add_library(pp-test-cases STATIC
  harness/arguments.cpp
  harness/case_file.cpp
  harness/compare.cpp
  harness/expression.cpp
  harness/fill.cpp
  harness/oracle.cpp
  harness/trampolines.cpp)
target_link_libraries(pp-test-cases PUBLIC pp-test-support PRIVATE ${CMAKE_DL_LIBS})
target_compile_options(pp-test-cases PRIVATE -O1)

# Makes a case's calls through the C API.
add_library(pp-test-running STATIC running.cpp variants.cpp)
target_link_libraries(pp-test-running PUBLIC pp-test-cases perfport::compiler perfport::core)
target_compile_options(pp-test-running PRIVATE -O0)

pp_add_test(language-harness-tests SOURCES harness_test.cpp LIBRARIES pp-test-cases)

pp_add_test(language-tests SHARDS 4 SOURCES language_test.cpp LIBRARIES pp-test-running)

# Oclgrind and AddressSanitizer each need to be the first library loaded.
if(NOT PP_SANITIZE)
  add_test(NAME language-tests-oclgrind
    COMMAND ${CMAKE_CURRENT_SOURCE_DIR}/under_oclgrind.sh $<TARGET_FILE:language-tests>)
  set_tests_properties(language-tests-oclgrind PROPERTIES SKIP_RETURN_CODE 77 COST 100)
endif()

pp_add_test(fusion-tests
  SOURCES fusion_test.cpp
  LIBRARIES pp-mock-fixture pp-test-cases perfport::compiler)
target_compile_options(fusion-tests PRIVATE -O0)
add_dependencies(fusion-tests pp-mock-plugin)

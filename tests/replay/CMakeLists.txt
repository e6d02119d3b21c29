pp_add_test(replay-tests
  SOURCES call_test.cpp loop_test.cpp
  LIBRARIES pp-mock-fixture perfport::compiler)
add_dependencies(replay-tests pp-mock-plugin)

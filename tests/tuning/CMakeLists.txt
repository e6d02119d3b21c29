# pp-runtime gives the tests the pure parts. All the rest is tested through the C API.
pp_add_test(tuning-tests
  SOURCES pprun_test.cpp tuning_test.cpp variants_test.cpp
  LIBRARIES pp-mock-fixture pp-runtime)
add_dependencies(tuning-tests pp-mock-plugin pprun)

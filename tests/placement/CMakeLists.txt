pp_add_test(placement-tests
  SOURCES learning_test.cpp machine.cpp machines_test.cpp
  LIBRARIES pp-mock-fixture pp-runtime)
add_dependencies(placement-tests pp-mock-plugin)
set_source_files_properties(machine.cpp PROPERTIES COMPILE_OPTIONS -O1) # It searches every schedule.

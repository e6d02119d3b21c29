# The C files, built without OpenMP, are the oracle.
pp_add_test(bundle-tests
  SOURCES fixture.cpp format_test.cpp run_test.cpp steps_test.cpp offsets.c sample.c steps.c
  LIBRARIES perfport::compiler perfport::core)
set_source_files_properties(offsets.c sample.c steps.c
  PROPERTIES COMPILE_OPTIONS -Wno-unknown-pragmas)
add_dependencies(bundle-tests ppcc pprun)

pp_add_test(dsl-tests
  SOURCES c_calls.c calls_test.cpp diagnostics_test.cpp fixture.cpp header_test.cpp
    meaning_test.cpp oracle.cpp
  LIBRARIES pp-mock-fixture)
target_compile_options(dsl-tests PRIVATE -ffp-contract=off)
set_source_files_properties(c_calls.c PROPERTIES COMPILE_OPTIONS "-std=c99;-pedantic;-Wconversion")
perfport_add_kernels(dsl-tests cases/keywords.stencil cases/shift.stencil)
add_dependencies(dsl-tests pp-mock-plugin)

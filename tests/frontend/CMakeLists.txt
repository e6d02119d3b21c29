pp_add_test(frontend-test
  SOURCES diagnostics_test.cpp excerpts_test.cpp files_test.cpp lowering_test.cpp meaning_test.cpp
    kernels/conditions.c kernels/meaning.c kernels/objects.c
  LIBRARIES pp-frontend ${CMAKE_DL_LIBS} m)
# The host's compiler is the oracle: the test finds its build of each function by name.
set_target_properties(frontend-test PROPERTIES ENABLE_EXPORTS ON)
set_source_files_properties(kernels/conditions.c kernels/meaning.c kernels/objects.c
  PROPERTIES COMPILE_OPTIONS "-w;-ffp-contract=off")

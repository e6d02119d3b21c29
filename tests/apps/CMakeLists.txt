# Built without OpenMP, the applications are their own serial oracle.
add_library(pp-applications-serial STATIC
  ${PROJECT_SOURCE_DIR}/apps/examples/mesh/vortex.c
  ${PROJECT_SOURCE_DIR}/apps/examples/pic/two_stream.c)
target_compile_options(pp-applications-serial PRIVATE -Wno-unknown-pragmas -ffp-contract=off)
# The runtime is for omp_get_wtime.
target_link_libraries(pp-applications-serial PUBLIC m gomp PRIVATE perfport::abi)

pp_add_test(apps-tests SOURCES applications_test.cpp
  LIBRARIES pp-applications-serial perfport::compiler perfport::core)

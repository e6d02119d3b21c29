set(tbb ${PROJECT_SOURCE_DIR}/plugins/tbb)
perfport_add_plugin(paced
  SOURCES paced/plugin.cpp paced/queue.cpp
    ${tbb}/compiler.cpp ${tbb}/module.cpp ${tbb}/process.cpp ${tbb}/target.cpp
  LIBRARIES ${CMAKE_DL_LIBS}
  OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/tests/paced)
target_include_directories(pp-plugin-paced PRIVATE ${tbb})
target_compile_options(pp-plugin-paced PRIVATE -O0)

find_package(nlohmann_json REQUIRED)
pp_add_test(split-test SHARDS 2
  SOURCES algorithms_test.cpp checkpoint_test.cpp devices_test.cpp ranks_test.cpp
    same_bits_test.cpp split_test.cpp ../tools/tool_test.cpp
  LIBRARIES perfport::core nlohmann_json::nlohmann_json)
add_dependencies(split-test ppcc pprun pp-plugin-paced)

if(TARGET perfport::mpi)
  # A program of MPI's, which ranks_test.cpp starts. Serial gcc gives its expected values.
  add_executable(mpi-application mpi_application.cpp kernels/loops.c)
  set_target_properties(mpi-application PROPERTIES
    RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/tests)
  target_compile_options(mpi-application PRIVATE -O0 -Wno-unknown-pragmas -ffp-contract=off)
  target_link_libraries(mpi-application PRIVATE perfport::mpi MPI::MPI_CXX m)
  add_dependencies(split-test mpi-application mpi-halo pprun-mpi)
endif()

# Sanitized ranks are slow to start, and the reference takes minutes over a large grid.
if(PP_SANITIZE)
  set_property(TEST split-test-0 split-test-1 APPEND PROPERTY
    ENVIRONMENT "GTEST_FILTER=-*SameBits.OnLogical*:*SameBits.OnRanks*:*LargerThanAny*")
endif()

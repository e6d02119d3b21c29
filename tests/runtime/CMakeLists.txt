# Outside lib/perfport/plugins, so that only these tests find it.
add_library(pp-mock-plugin MODULE
  mock/code.cpp mock/devices.cpp mock/graph.cpp mock/interop.cpp mock/memory.cpp mock/plugin.cpp
  mock/queue.cpp)
set_target_properties(pp-mock-plugin PROPERTIES
  PREFIX ""
  OUTPUT_NAME mock
  LIBRARY_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/tests/mock)
# In one piece, since the standard headers are most of the time that each file takes.
set_target_properties(pp-mock-plugin PROPERTIES UNITY_BUILD ON)
target_compile_options(pp-mock-plugin PRIVATE -O1)
target_link_libraries(pp-mock-plugin PRIVATE perfport::abi ${CMAKE_DL_LIBS})

# Included as "runtime/fixture.hpp". An object library, since it replaces operator new.
add_library(pp-mock-fixture OBJECT fixture.cpp)
target_compile_options(pp-mock-fixture PRIVATE -O0)
target_link_libraries(pp-mock-fixture PUBLIC pp-test-support perfport::core ${CMAKE_DL_LIBS})

# pp-runtime gives the tests the pure parts. All the rest is tested through the C API.
pp_add_test(runtime-tests
  SOURCES buffer_test.cpp discovery_test.cpp handover_test.cpp launch_test.cpp mask_test.cpp
    parts_test.cpp probe_test.cpp queue_test.cpp
  LIBRARIES pp-mock-fixture pp-runtime)
add_dependencies(runtime-tests pp-mock-plugin)

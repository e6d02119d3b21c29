find_package(nlohmann_json REQUIRED)
pp_add_test(observe-tests
  SOURCES events_test.cpp report_test.cpp trace_test.cpp
  LIBRARIES pp-mock-fixture perfport::compiler nlohmann_json::nlohmann_json)
# In one piece, since the headers are most of the time that each file takes.
set_target_properties(observe-tests PROPERTIES UNITY_BUILD ON)

add_executable(pp-traced traced.c)
set_target_properties(pp-traced PROPERTIES RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/tests)
target_link_libraries(pp-traced PRIVATE perfport::core)
add_dependencies(observe-tests pp-mock-plugin pp-traced)

if(PP_NVTX_INCLUDE_DIR)
  add_library(pp-nvtx-profiler MODULE nvtx_profiler.c)
  set_target_properties(pp-nvtx-profiler PROPERTIES
    LIBRARY_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/tests)
  target_include_directories(pp-nvtx-profiler SYSTEM PRIVATE ${PP_NVTX_INCLUDE_DIR})
  add_dependencies(observe-tests pp-nvtx-profiler)
endif()

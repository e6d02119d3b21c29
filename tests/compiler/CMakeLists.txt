add_library(pp-compile-only-plugin MODULE compile_only_plugin.cpp)
set_target_properties(pp-compile-only-plugin PROPERTIES
  PREFIX ""
  OUTPUT_NAME idle
  LIBRARY_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/tests/compile-only)
target_link_libraries(pp-compile-only-plugin PRIVATE perfport::abi ${CMAKE_DL_LIBS})

add_library(pp-idle-device OBJECT idle_device.cpp)
target_link_libraries(pp-idle-device PUBLIC pp-test-running)
target_compile_options(pp-idle-device PRIVATE -O0)

# Their time goes to the vendors' compilers, which sanitizers do not see.
if(NOT PP_SANITIZE)
  pp_add_test(nvrtc-tests SHARDS 2 SOURCES nvrtc_test.cpp LIBRARIES pp-idle-device)
  add_dependencies(nvrtc-tests pp-compile-only-plugin)
  pp_add_test(hiprtc-tests SOURCES hiprtc_test.cpp LIBRARIES pp-idle-device)
  add_dependencies(hiprtc-tests pp-compile-only-plugin)
endif()

pp_add_test(compiler-api-tests SOURCES api_test.cpp LIBRARIES perfport::compiler perfport::core)
add_dependencies(compiler-api-tests pp-compile-only-plugin)

pp_add_test(compiler-decision-tests SOURCES decision_test.cpp cpu_choice_test.cpp
  locals_test.cpp restructure_test.cpp
  LIBRARIES pp-frontend pp-passes)

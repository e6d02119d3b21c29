pp_add_test(property-tests
  SOURCES host_steps.cpp kernels.cpp launch_steps.cpp property_test.cpp sharing_steps.cpp world.cpp
  LIBRARIES perfport::core ${CMAKE_DL_LIBS})
target_include_directories(property-tests PRIVATE ${PROJECT_SOURCE_DIR}/apps)
set_target_properties(property-tests PROPERTIES UNITY_BUILD ON)
add_dependencies(property-tests pp-mock-plugin)

add_library(pp-conformance-common OBJECT common.cpp)
target_link_libraries(pp-conformance-common PUBLIC pp-test-support perfport::core ${CMAKE_DL_LIBS})
target_compile_options(pp-conformance-common PRIVATE -O0)

# Two programs, since a plugin reports errors to whoever called its entry point last.
pp_add_test(conformance-test SOURCES core_test.cpp LIBRARIES pp-conformance-common)
pp_add_test(plugin-test
  SOURCES compile_test.cpp loaded_plugin.cpp table_test.cpp
  LIBRARIES pp-conformance-common)
# It computes the expected results of arithmetic.
target_compile_options(conformance-test PRIVATE -ffp-contract=off)

foreach(plugin IN ITEMS pp-plugin-cuda pp-plugin-opencl pp-plugin-tbb)
  if(TARGET ${plugin})
    add_dependencies(pp-conformance-common ${plugin})
  endif()
endforeach()

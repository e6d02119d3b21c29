pp_add_test(algorithms-tests SHARDS 2
  SOURCES
    compaction_test.cpp fixture.cpp indexing_test.cpp large_test.cpp products_test.cpp
    scan_test.cpp sort_test.cpp interface_test.cpp
  LIBRARIES perfport::compiler)
set_target_properties(algorithms-tests PROPERTIES UNITY_BUILD ON)

# Oclgrind and AddressSanitizer each need to be the first library loaded.
if(NOT PP_SANITIZE)
  add_test(NAME algorithms-tests-oclgrind
    COMMAND ${PROJECT_SOURCE_DIR}/tests/language/under_oclgrind.sh $<TARGET_FILE:algorithms-tests>
      --gtest_filter=*Scans*/opencl_0_portable:*ByKey/opencl_0_portable:*Extreme/opencl_0_portable)
  set_tests_properties(algorithms-tests-oclgrind PROPERTIES SKIP_RETURN_CODE 77)
endif()

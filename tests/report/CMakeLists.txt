pp_add_test(report-tests
  SOURCES report_test.cpp
  LIBRARIES pp-report pp-apps-common)
add_dependencies(report-tests pprun ppcc pp-plugin-skeleton)

# Sanitizers see pprun, but nothing of the browser.
if(PP_SANITIZE)
  set_tests_properties(report-tests PROPERTIES
    ENVIRONMENT GTEST_FILTER=*RealRun:Report.*:Timeline.*)
endif()

# Every case on tiny arrays. The status depends on the results alone, never on a time.
add_test(NAME ppbench-results COMMAND ppbench --shrink 14 --samples 1 --json)
set_tests_properties(ppbench-results PROPERTIES
  ENVIRONMENT "PP_CACHE_DIR=${CMAKE_CURRENT_BINARY_DIR}/cache")

add_test(NAME ppbench-list COMMAND ppbench --list)
set_tests_properties(ppbench-list PROPERTIES PASS_REGULAR_EXPRESSION "^stream\nlaunch\nmatvec\n$")

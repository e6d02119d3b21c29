pp_add_test(verify-test SOURCES verify_test.cpp LIBRARIES perfport::compiler)
add_dependencies(verify-test pprun)

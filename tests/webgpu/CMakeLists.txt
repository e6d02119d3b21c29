pp_add_test(webgpu-tests
  SOURCES arithmetic_test.cpp dispatch_test.cpp loops_test.cpp process_test.cpp
  LIBRARIES perfport::compiler perfport::core)

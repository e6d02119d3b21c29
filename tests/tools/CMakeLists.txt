find_package(nlohmann_json REQUIRED)
pp_add_test(tools-test
  SOURCES command_line_test.cpp examples_test.cpp files_test.cpp module_test.cpp
    ppcc_outputs_test.cpp stencil_file_test.cpp tool_test.cpp
  LIBRARIES perfport::core pp-examples-serial nlohmann_json::nlohmann_json)
add_dependencies(tools-test ppbench ppcc ppinfo pprun)

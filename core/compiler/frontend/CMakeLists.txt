find_package(Boost 1.74 CONFIG REQUIRED COMPONENTS wave filesystem thread)

add_library(pp-frontend STATIC
  c_type.cpp
  condition.cpp
  counted_loop.cpp
  frontend.cpp
  jumps.cpp
  literal.cpp
  lower_atomic.cpp
  lower_call.cpp
  lower_declaration.cpp
  lower_directive.cpp
  lower_expression.cpp
  lower_library.cpp
  lower_statement.cpp
  lower_switch.cpp
  lower_team.cpp
  lowering.cpp
  parse_declaration.cpp
  parse_directive.cpp
  parse_expression.cpp
  parse_statement.cpp
  parser.cpp
  preprocess.cpp
  source_set.cpp
  source_text.cpp
  standard_headers.cpp)
target_link_libraries(pp-frontend PUBLIC pp-ir PRIVATE Boost::wave Boost::filesystem Boost::thread)
# Most of Wave's time goes to its prebuilt library, and optimising the rest is slow.
set_source_files_properties(preprocess.cpp PROPERTIES COMPILE_OPTIONS -O1)

find_package(CLI11 REQUIRED)

add_executable(random-programs
  check.cpp
  main.cpp
  generator/accesses.cpp
  generator/expressions.cpp
  generator/generate.cpp
  generator/loops.cpp
  generator/program.cpp
  generator/reductions.cpp
  generator/shapes.cpp
  generator/statements.cpp
  generator/storage.cpp
  generator/value.cpp)
set_target_properties(random-programs PROPERTIES RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/tests)
target_compile_options(random-programs PRIVATE -O0)
target_link_libraries(random-programs PRIVATE pp-test-running CLI11::CLI11)

add_test(NAME random-programs-reference
  COMMAND random-programs 300 1000 --devices verify --jobs 1)
add_test(NAME random-programs-tbb
  COMMAND random-programs 30 2001 --devices tbb:0 --jobs 1)

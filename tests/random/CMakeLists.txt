find_package(CLI11 REQUIRED)

add_executable(random-programs
  check.cpp
  main.cpp
  generator/accesses.cpp
  generator/expressions.cpp
  generator/files.cpp
  generator/generate.cpp
  generator/grid.cpp
  generator/loops.cpp
  generator/program.cpp
  generator/records.cpp
  generator/reductions.cpp
  generator/shapes.cpp
  generator/specials.cpp
  generator/statements.cpp
  generator/steps.cpp
  generator/storage.cpp
  generator/teams.cpp
  generator/unions.cpp
  generator/value.cpp)
set_target_properties(random-programs PROPERTIES RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/tests)
target_compile_options(random-programs PRIVATE -O0)
target_link_libraries(random-programs PRIVATE pp-test-running CLI11::CLI11)

add_test(NAME random-programs-verify COMMAND random-programs 75 1075 --devices verify --jobs 1)
add_test(NAME random-programs-tbb COMMAND random-programs 18 2001 --devices tbb:0 --jobs 1)
add_test(NAME random-programs-steps
  COMMAND random-programs 6 3 --shape steps --large 0 --devices tbb:0 --variants 6 --jobs 1)
add_test(NAME random-programs-large-steps
  COMMAND random-programs 3 2 --shape steps --large 100 --devices tbb:0 --variants 1 --jobs 1)
add_test(NAME random-programs-cuda COMMAND random-programs 35 3001 --devices cuda:0 --jobs 1)
add_test(NAME random-programs-webgpu
  COMMAND random-programs 20 5001 --devices webgpu:0 --variants 0 --jobs 1)
set_tests_properties(random-programs-cuda random-programs-webgpu PROPERTIES SKIP_RETURN_CODE 77)
add_test(NAME random-programs-find-a-fault
  COMMAND ${CMAKE_CURRENT_SOURCE_DIR}/finds_a_fault.sh $<TARGET_FILE:random-programs>)

# Oclgrind and AddressSanitizer each need to be the first library loaded.
find_program(PP_OCLGRIND oclgrind)
if(PP_OCLGRIND AND NOT PP_SANITIZE)
  add_test(NAME random-programs-oclgrind
    COMMAND ${PP_OCLGRIND} --data-races --build-options -cl-opt-disable
      $<TARGET_FILE:random-programs> 8 4061 --devices opencl:0 --jobs 1 --work 400
      --without rounding)
endif()

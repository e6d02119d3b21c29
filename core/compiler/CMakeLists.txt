add_library(pp-ir STATIC
  ir/arithmetic.cpp
  ir/evaluate.cpp
  ir/expr.cpp
  ir/math.cpp
  ir/print.cpp
  ir/stmt.cpp
  ir/verify.cpp
  ir/walk.cpp)
target_include_directories(pp-ir PUBLIC ${CMAKE_CURRENT_SOURCE_DIR})
target_link_libraries(pp-ir PUBLIC perfport::abi)
# Constants are folded, and the reference runs, with C's unfused arithmetic.
target_compile_options(pp-ir PRIVATE -ffp-contract=off)

add_subdirectory(frontend)

# Included as "support/files.hpp" and so on. It does not link the core: a test that asks for
# devices links perfport::core itself.
add_library(pp-test-support STATIC
  devices.cpp
  environment.cpp
  files.cpp
  main.cpp
  process.cpp)
target_include_directories(pp-test-support PUBLIC ${PROJECT_SOURCE_DIR}/tests)
target_link_libraries(pp-test-support PUBLIC GTest::gtest perfport::abi)
target_compile_options(pp-test-support PRIVATE -O0)
set_property(SOURCE files.cpp PROPERTY COMPILE_DEFINITIONS PP_SOURCE_DIR="${PROJECT_SOURCE_DIR}")

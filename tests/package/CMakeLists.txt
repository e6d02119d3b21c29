pp_add_test(package-tests SOURCES package_test.cpp)
target_compile_definitions(package-tests PRIVATE
  PP_BINARY_DIR="${PROJECT_BINARY_DIR}"
  PP_CMAKE="${CMAKE_COMMAND}"
  PP_SANITIZE="${PP_SANITIZE}")

# Other suites run the same code under the sanitizers.
if(PP_SANITIZE)
  return()
endif()
if(NOT TARGET pp-python)
  add_test(NAME docs COMMAND sh -c "echo 'the Python package is not built'; exit 77")
  set_tests_properties(docs PROPERTIES SKIP_RETURN_CODE 77)
  return()
endif()

add_pytest(docs .)
set_property(TEST docs APPEND PROPERTY ENVIRONMENT PP_TEST_CMAKE=${CMAKE_COMMAND})

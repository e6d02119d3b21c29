if(NOT TARGET pp-python)
  if(NOT PP_SANITIZE)
    add_test(NAME python COMMAND sh -c "echo 'the Python package is not built'; exit 77")
    set_tests_properties(python PROPERTIES SKIP_RETURN_CODE 77)
  endif()
  return()
endif()
get_target_property(python pp-python PP_INTERPRETER)

# tests/docs uses this too.
function(add_pytest name)
  get_target_property(python pp-python PP_INTERPRETER)
  add_test(NAME ${name}
    COMMAND ${python} -m pytest --rootdir=. -v -o console_output_style=classic ${ARGN}
    WORKING_DIRECTORY ${CMAKE_CURRENT_SOURCE_DIR})
  set_property(TEST ${name} PROPERTY ENVIRONMENT
    COLUMNS=300
    PYTHONDONTWRITEBYTECODE=1
    PYTHONPATH=${PROJECT_BINARY_DIR}/python
    PP_TEST_BUILD_DIR=${PROJECT_BINARY_DIR}
    PP_CACHE_DIR=${CMAKE_CURRENT_BINARY_DIR}/${name}-cache
    POCL_CACHE_DIR=${PROJECT_BINARY_DIR}/test-cache/pocl)
endfunction()

add_pytest(python --ignore=test_streams.py)
if(TARGET pp-fake-cuda-1)
  add_pytest(python-fake-cuda test_streams.py)
  set_property(TEST python-fake-cuda APPEND PROPERTY ENVIRONMENT
    FAKE_CUDA_VERSION=13000 PP_DEVICE_MASK=opencl,webgpu)
  set_property(TEST python-fake-cuda PROPERTY ENVIRONMENT_MODIFICATION
    LD_LIBRARY_PATH=path_list_prepend:${PROJECT_BINARY_DIR}/tests/fake-cuda)
endif()

# Every case on tiny arrays. The status depends on the results alone, never on a time.
add_test(NAME ppbench-python
  COMMAND ppbench python --python ${python} --device tbb --shrink 14 --samples 1 --tune-seconds 0)
set_property(TEST ppbench-python PROPERTY ENVIRONMENT
  PYTHONPATH=${PROJECT_BINARY_DIR}/python PP_CACHE_DIR=${CMAKE_CURRENT_BINARY_DIR}/bench-cache)

# These download, so only ./dev test-packages runs them.
add_test(NAME python-wheel CONFIGURATIONS packages
  COMMAND ${CMAKE_CURRENT_SOURCE_DIR}/install.sh wheel ${python} ${PROJECT_BINARY_DIR})
add_test(NAME python-git CONFIGURATIONS packages
  COMMAND ${CMAKE_CURRENT_SOURCE_DIR}/install.sh git ${python} ${PROJECT_BINARY_DIR}
          ${PP_WERROR} "${CMAKE_CXX_COMPILER_LAUNCHER}")
set_tests_properties(python-wheel python-git PROPERTIES LABELS packages)

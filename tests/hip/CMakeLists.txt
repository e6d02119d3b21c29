if(NOT TARGET pp-plugin-hip)
  add_test(NAME hip-tests COMMAND sh -c "echo 'the hip plugin was left out'; exit 77")
  set_tests_properties(hip-tests PROPERTIES SKIP_RETURN_CODE 77)
  return()
endif()

# A ROCm for ROCM_PATH that runs kernels on the CPU. Sanitizers cannot follow the fibers.
set(emulator ${PROJECT_BINARY_DIR}/tests/hip-emulator)
add_library(pp-emulated-amdhip64 SHARED emulator/groups.cpp emulator/runtime.cpp)
set_property(SOURCE emulator/groups.cpp PROPERTY COMPILE_OPTIONS -O2 -fno-sanitize=all)
add_library(pp-emulated-hiprtc SHARED emulator/hiprtc.cpp)
target_compile_definitions(pp-emulated-hiprtc PRIVATE PP_CXX="${CMAKE_CXX_COMPILER}")
target_link_libraries(pp-emulated-hiprtc PRIVATE pp-test-support)
foreach(name IN ITEMS amdhip64 hiprtc)
  set_target_properties(pp-emulated-${name} PROPERTIES
    OUTPUT_NAME ${name}
    SOVERSION 6
    LIBRARY_OUTPUT_DIRECTORY ${emulator}/lib)
  target_compile_options(pp-emulated-${name} PRIVATE -O0)
  target_include_directories(pp-emulated-${name} PRIVATE ..)
  target_link_libraries(pp-emulated-${name} PRIVATE pp-hip-headers perfport::plugin-sdk)
endforeach()

# The plugin and its helper again, with the one file that finds ROCm compiled over hip_on_cuda.hpp.
if(TARGET pp-plugin-cuda AND NOT PP_SANITIZE)
  set(on_cuda ${PROJECT_BINARY_DIR}/tests/hip-on-cuda)
  add_library(pp-hip-on-cuda OBJECT ${PROJECT_SOURCE_DIR}/plugins/hip/library.cpp)
  target_compile_options(pp-hip-on-cuda PRIVATE
    -O0 -include ${CMAKE_CURRENT_SOURCE_DIR}/hip_on_cuda.hpp)
  target_include_directories(pp-hip-on-cuda PRIVATE ..)
  target_include_directories(pp-hip-on-cuda SYSTEM PRIVATE ${PP_CUDA_INCLUDE_DIR})
  target_link_libraries(pp-hip-on-cuda PUBLIC pp-hip-headers perfport::plugin-sdk)

  set(own "EXCLUDE,/library[.]cpp[.]o$")
  perfport_add_plugin(hip-on-cuda
    SOURCES "$<FILTER:$<TARGET_OBJECTS:pp-plugin-hip>,${own}>"
    LIBRARIES pp-hip-on-cuda
    OUTPUT_DIRECTORY ${on_cuda}/plugins)
  add_executable(pp-hiprtc-on-cuda "$<FILTER:$<TARGET_OBJECTS:pp-hiprtc>,${own}>")
  target_link_libraries(pp-hiprtc-on-cuda PRIVATE pp-hip-on-cuda)
  set_target_properties(pp-plugin-hip-on-cuda PROPERTIES OUTPUT_NAME hip)
  set_target_properties(pp-hiprtc-on-cuda PROPERTIES
    OUTPUT_NAME pp-hiprtc
    RUNTIME_OUTPUT_DIRECTORY ${on_cuda})
  add_test(NAME hip-on-cuda COMMAND ${CMAKE_CURRENT_SOURCE_DIR}/on_cuda.sh ${PROJECT_BINARY_DIR})
  set_tests_properties(hip-on-cuda PROPERTIES SKIP_RETURN_CODE 77)
endif()

pp_add_test(hip-rocm-tests
  SOURCES rocm_test.cpp "$<FILTER:$<TARGET_OBJECTS:pp-plugin-hip>,INCLUDE,/code_object>"
  LIBRARIES perfport::compiler perfport::core)

pp_add_test(hip-emulator-tests
  SOURCES emulator_test.cpp
  LIBRARIES perfport::core pp-emulated-amdhip64 pp-hip-headers)
set_property(TARGET hip-emulator-tests APPEND PROPERTY INSTALL_RPATH $ORIGIN/hip-emulator/lib)
add_dependencies(hip-emulator-tests pp-plugin-hip pp-emulated-hiprtc)

set(emulated ROCM_PATH=${emulator} PP_CACHE_DIR=${PROJECT_BINARY_DIR}/test-cache/hip-emulator)
add_test(NAME hip-emulator-conformance COMMAND ppinfo --test hip)
set_tests_properties(hip-emulator-conformance PROPERTIES ENVIRONMENT "${emulated}")

# The cases whose lanes work together, on wavefronts of 64.
if(NOT PP_SANITIZE)
  add_test(NAME hip-emulator-language
    COMMAND language-tests --gtest_filter=*/reductions_*:*/atomics_*:*/nests_*)
  set_tests_properties(hip-emulator-language PROPERTIES
    ENVIRONMENT "${emulated};PP_TEST_DEVICES=hip:0"
    FAIL_REGULAR_EXPRESSION "Running 0 tests")
endif()

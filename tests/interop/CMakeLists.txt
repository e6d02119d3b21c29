pp_add_test(interop-test
  SOURCES fixture.cpp sharing_test.cpp
  LIBRARIES perfport::core perfport::compiler ${CMAKE_DL_LIBS})

if(TARGET pp-plugin-opencl)
  find_package(OpenCL REQUIRED)
  target_sources(interop-test PRIVATE opencl_test.cpp)
  target_compile_definitions(interop-test PRIVATE PP_WITH_OPENCL)
  target_link_libraries(interop-test PRIVATE OpenCL::OpenCL)
  add_dependencies(interop-test pp-plugin-opencl)
endif()

if(NOT TARGET pp-plugin-cuda)
  return()
endif()
target_sources(interop-test PRIVATE cuda_test.cpp driver_test.cpp)
target_compile_definitions(interop-test PRIVATE PP_WITH_CUDA)
target_include_directories(interop-test SYSTEM PRIVATE ${PP_CUDA_INCLUDE_DIR})

add_executable(use-card use_card.cpp)
set_target_properties(use-card PROPERTIES RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/tests)
target_compile_options(use-card PRIVATE -O0)
target_link_libraries(use-card PRIVATE perfport::core)
add_dependencies(interop-test pp-plugin-cuda use-card)

# Stand-ins for NVIDIA's libraries, under their versioned names only.
set(fakes ${PROJECT_BINARY_DIR}/tests/fake-cuda)
function(add_fake name major)
  set(target pp-fake-${name}-${major})
  add_library(${target} MODULE fake/${name}.cpp)
  set_target_properties(${target} PROPERTIES
    OUTPUT_NAME ${name}
    SUFFIX .so.${major}
    LIBRARY_OUTPUT_DIRECTORY ${fakes})
  target_compile_definitions(${target} PRIVATE MAJOR=${major})
  target_compile_options(${target} PRIVATE -O0)
  target_include_directories(${target} SYSTEM PRIVATE ${PP_CUDA_INCLUDE_DIR})
  add_dependencies(interop-test ${target})
endfunction()
add_fake(cuda 1)
add_fake(nvrtc 12)
add_fake(nvrtc 13)

# NVIDIA's OpenCL driver could not work on the fake one.
add_test(NAME interop-test-fake-cuda
  COMMAND interop-test --gtest_filter=*cuda_0:*tbb_0:Cuda.*:CudaFault.*)
set_tests_properties(interop-test-fake-cuda PROPERTIES
  ENVIRONMENT "FAKE_CUDA_VERSION=13000;PP_DEVICE_MASK=opencl,webgpu"
  ENVIRONMENT_MODIFICATION LD_LIBRARY_PATH=path_list_prepend:${fakes})

add_test(NAME fake-cuda-conformance
  COMMAND ppinfo --test cuda:0 --only table/graph* --only table/two-queues*
                 --only table/event-query)
set_tests_properties(fake-cuda-conformance PROPERTIES
  ENVIRONMENT "FAKE_CUDA_VERSION=13000;PP_DEVICE_MASK=opencl,webgpu;PP_CACHE_DIR=${fakes}/cache"
  ENVIRONMENT_MODIFICATION LD_LIBRARY_PATH=path_list_prepend:${fakes}
  FAIL_REGULAR_EXPRESSION "[1-9] skipped")

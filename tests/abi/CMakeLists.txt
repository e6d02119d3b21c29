# Sanitizers add exports, libraries and bytes, and have nothing to find here.
# A build without MPI has only a part of the ABI.
if(PP_SANITIZE OR NOT TARGET perfport::mpi)
  return()
endif()

set(here ${CMAKE_CURRENT_SOURCE_DIR})
add_test(NAME abi-baseline-kept COMMAND ${here}/baseline.sh kept ${PROJECT_BINARY_DIR})
add_test(NAME abi-baseline-complete COMMAND ${here}/baseline.sh complete ${PROJECT_BINARY_DIR})
add_test(NAME abi-mutations COMMAND ${here}/mutations.sh)
add_test(NAME abi-exports COMMAND ${here}/exports.sh ${PROJECT_BINARY_DIR})
add_test(NAME abi-headers COMMAND ${here}/headers.sh)
if(CMAKE_BUILD_TYPE STREQUAL Release)
  add_test(NAME abi-core-library COMMAND ${here}/core_library.sh ${PROJECT_BINARY_DIR})
endif()

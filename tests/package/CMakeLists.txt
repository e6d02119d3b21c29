# Other suites run the same code under the sanitizers.
if(PP_SANITIZE)
  return()
endif()

pp_add_test(package-tests SOURCES package_test.cpp)
target_compile_definitions(package-tests PRIVATE
  PP_BINARY_DIR="${PROJECT_BINARY_DIR}"
  PP_CMAKE="${CMAKE_COMMAND}")

# These are slow or download, so only ./dev test-packages runs them, with `ctest -C packages`.
function(add_packages_test name)
  add_test(NAME ${name} CONFIGURATIONS packages COMMAND ${ARGN})
  set_tests_properties(${name} PROPERTIES LABELS packages SKIP_RETURN_CODE 77)
endfunction()

set(packages ${PROJECT_BINARY_DIR}/packages)
add_packages_test(packages-clean-root ${PROJECT_SOURCE_DIR}/packaging/clean_root/run.sh ${packages})
add_packages_test(packages-lintian ${CMAKE_CURRENT_SOURCE_DIR}/lintian.sh ${packages})
# With this build's own settings, ccache already has every object.
add_packages_test(fetch-content ${CMAKE_CURRENT_SOURCE_DIR}/fetch_content.sh
  -DCMAKE_BUILD_TYPE=${CMAKE_BUILD_TYPE}
  -DCMAKE_C_COMPILER_LAUNCHER=${CMAKE_C_COMPILER_LAUNCHER}
  -DCMAKE_CXX_COMPILER_LAUNCHER=${CMAKE_CXX_COMPILER_LAUNCHER}
  -DPP_WERROR=${PP_WERROR})

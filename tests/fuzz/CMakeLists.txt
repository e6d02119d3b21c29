set(pprun ${PROJECT_SOURCE_DIR}/apps/pprun)
set(npy_reader array.cpp crew.cpp element.cpp npy.cpp npy_header.cpp record.cpp)
list(TRANSFORM npy_reader PREPEND ${pprun}/)
add_library(pp-fuzz-targets STATIC module_targets.cpp npy_target.cpp ${npy_reader})
target_include_directories(pp-fuzz-targets PRIVATE ${pprun})
target_include_directories(pp-fuzz-targets SYSTEM PRIVATE ${PP_XXHASH_INCLUDE_DIR})
target_compile_options(pp-fuzz-targets PRIVATE -O0)
target_link_libraries(pp-fuzz-targets PRIVATE pp-apps-common perfport::compiler perfport::core)

pp_add_test(corpus-test SOURCES corpus_test.cpp LIBRARIES pp-fuzz-targets)

set(PP_LIBFUZZER "" CACHE FILEPATH "libclang_rt.fuzzer, in a build that is only for fuzzing")
if(NOT PP_LIBFUZZER)
  # Only so that the compiler and the linter see them.
  add_library(pp-fuzz-entry OBJECT coverage.cpp entry.cpp)
  target_compile_definitions(pp-fuzz-entry PRIVATE PP_FUZZ_TARGET=try_source)
  target_link_libraries(pp-fuzz-entry PRIVATE pp-fuzz-targets perfport::compiler)
  return()
endif()

# coverage.cpp says why the calls are redirected.
set(redirect LINKER:--wrap=__sanitizer_cov_trace_pc)
foreach(library IN ITEMS pp-ir pp-frontend pp-passes perfport-compiler pp-fuzz-targets)
  target_compile_options(${library} PRIVATE -fsanitize-coverage=trace-pc)
endforeach()
target_link_options(perfport-compiler PRIVATE ${redirect})
set_source_files_properties(coverage.cpp PROPERTIES COMPILE_OPTIONS "-O2;-fno-sanitize=all")

add_custom_target(fuzzers)
foreach(target IN ITEMS source stencil npy bundle)
  add_executable(fuzz-${target} coverage.cpp entry.cpp)
  set_target_properties(fuzz-${target} PROPERTIES
    ENABLE_EXPORTS ON
    RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/tests)
  target_compile_definitions(fuzz-${target} PRIVATE PP_FUZZ_TARGET=try_${target})
  target_link_libraries(fuzz-${target} PRIVATE pp-fuzz-targets perfport::compiler ${PP_LIBFUZZER})
  target_link_options(fuzz-${target} PRIVATE ${redirect})
  add_dependencies(fuzzers fuzz-${target})
endforeach()

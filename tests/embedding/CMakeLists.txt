pp_add_test(wrapper-test SOURCES wrapper_test.cpp LIBRARIES perfport::core)
set_target_properties(wrapper-test PROPERTIES CXX_STANDARD 17)
add_dependencies(wrapper-test pp-mock-plugin)

pp_add_test(state-test SOURCES state_test.cpp LIBRARIES perfport::compiler perfport::core)

pp_add_test(calls-test SOURCES c_calls.c calls_test.cpp kernels/calls.c)
set_source_files_properties(c_calls.c PROPERTIES COMPILE_OPTIONS "-std=c99;-pedantic;-Wconversion")
set_source_files_properties(kernels/calls.c PROPERTIES COMPILE_OPTIONS -Wno-unknown-pragmas)
perfport_add_kernels(calls-test kernels/calls.c PREFIX run_)
perfport_add_kernels(calls-test "kernels/2 odd-names.c")

pp_add_test(structs-test SOURCES c_structs.c structs_test.cpp)
set_source_files_properties(c_structs.c PROPERTIES COMPILE_OPTIONS "-std=c99;-pedantic;-Wconversion")
perfport_add_kernels(structs-test kernels/swarm.c LINK kernels/swarm_forces.c)

if(NOT PP_SANITIZE)
  add_test(NAME embedding-project
    COMMAND ${CMAKE_CURRENT_SOURCE_DIR}/project_test.sh ${PROJECT_BINARY_DIR})
endif()

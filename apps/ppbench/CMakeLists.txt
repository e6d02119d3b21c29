find_package(CLI11 REQUIRED)
find_package(nlohmann_json REQUIRED)
find_package(Threads REQUIRED)

# Kernels are compiled when ppbench runs, so it carries their text.
file(GLOB programs CONFIGURE_DEPENDS RELATIVE ${CMAKE_CURRENT_SOURCE_DIR}
  baselines/algorithms/* baselines/ports/* baselines/stencils/*.cu* baselines/stencils/*.py
  kernels/programs/*.c kernels/stencils/* python/*.cu python/*.py)
set(embedded_sources "")
foreach(path
    ${programs}
    ../examples/blur.c
    ../examples/heat.c
    ../examples/mesh/euler.c
    ../examples/mesh/mesh.c
    ../examples/pic/pic.c
    baselines/parallel_sort.c
    baselines/sequences.cu
    baselines/stream.cu
    kernels/algorithms.c
    kernels/empty.c
    kernels/empty.cl
    kernels/empty.cu
    kernels/large_file.c
    kernels/matvec.c
    kernels/phases.c
    kernels/placement.c
    kernels/python.c
    kernels/saxpy.c
    kernels/sequences.c
    kernels/stream.c)
  set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS ${path})
  file(READ ${path} text)
  string(APPEND embedded_sources "{\"${path}\", R\"embedded(${text})embedded\"},\n")
endforeach()
configure_file(harness/sources.cpp.in sources.cpp @ONLY)

add_executable(ppbench
  baselines/cublas.cpp
  baselines/cuda.cpp
  baselines/cuda_sequences.cpp
  baselines/cuda_stream.cpp
  baselines/gcc.cpp
  baselines/nvcc.cpp
  baselines/openblas.cpp
  baselines/opencl_launch.cpp
  baselines/raw_launch.cpp
  baselines/stencil_kernels.cpp
  harness/data.cpp
  harness/function.cpp
  harness/report.cpp
  harness/runtime.cpp
  harness/system.cpp
  harness/timing.cpp
  harness/tuning.cpp
  main.cpp
  suites/algorithms/algorithms.cpp
  suites/algorithms/baselines.cpp
  suites/algorithms/cases.cpp
  suites/algorithms/workspace.cpp
  suites/apps.cpp
  suites/fresh_process.cpp
  suites/front_end.cpp
  suites/kernels/comparison.cpp
  suites/kernels/kernels.cpp
  suites/kernels/programs.cpp
  suites/kernels/sides.cpp
  suites/kernels/structures.cpp
  suites/kernels/workspace.cpp
  suites/launch.cpp
  suites/matvec.cpp
  suites/placement/contest.cpp
  suites/placement/deciding.cpp
  suites/placement/lab.cpp
  suites/placement/matrix.cpp
  suites/placement/placement.cpp
  suites/placement/problems.cpp
  suites/placement/sequences.cpp
  suites/placement/side.cpp
  suites/placement/transfers.cpp
  suites/python.cpp
  suites/split.cpp
  suites/stencil/arrays.cpp
  suites/stencil/builds.cpp
  suites/stencil/cases.cpp
  suites/stencil/checker.cpp
  suites/stencil/comparison.cpp
  suites/stencil/cuda_sides.cpp
  suites/stencil/gcc_side.cpp
  suites/stencil/our_side.cpp
  suites/stencil/python_side.cpp
  suites/stencil/rows.cpp
  suites/stencil/stencil.cpp
  suites/stream.cpp
  ${CMAKE_CURRENT_BINARY_DIR}/sources.cpp)
target_include_directories(ppbench PRIVATE ${CMAKE_CURRENT_SOURCE_DIR})
target_link_libraries(ppbench PRIVATE
  pp-apps-handles perfport::compiler perfport::core
  CLI11::CLI11 nlohmann_json::nlohmann_json Threads::Threads ${CMAKE_DL_LIBS})
# Nothing in these is timed, and their libraries are slow to optimise.
set_source_files_properties(main.cpp harness/report.cpp suites/front_end.cpp
  suites/kernels/comparison.cpp suites/kernels/kernels.cpp suites/placement/contest.cpp
  suites/placement/lab.cpp suites/placement/matrix.cpp suites/placement/placement.cpp
  baselines/stencil_kernels.cpp suites/stencil/builds.cpp suites/stencil/cases.cpp
  suites/stencil/comparison.cpp suites/stencil/python_side.cpp suites/stencil/rows.cpp
  suites/stencil/stencil.cpp suites/apps.cpp
  PROPERTIES COMPILE_OPTIONS -O0)
install(TARGETS ppbench RUNTIME DESTINATION bin COMPONENT tools)

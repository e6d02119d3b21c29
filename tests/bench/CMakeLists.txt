# Every case on tiny arrays. The status depends on the results alone, never on a time.
add_test(NAME ppbench-results
  COMMAND ppbench stream launch matvec --shrink 14 --samples 1 --json)
# Without opencl, whose compiler would take a minute.
add_test(NAME ppbench-placement COMMAND ppbench placement --shrink 16 --samples 1 --json)
add_test(NAME ppbench-kernels COMMAND ppbench kernels front-end --device tbb --shrink 13 --samples 1
  --tune-seconds 0 --explain --json)
# Every stencil's two files, and a case with an odd number of steps.
add_test(NAME ppbench-stencil COMMAND ppbench stencil --device tbb --shrink 12 --samples 1
  --filter "fused f32" --filter systems --filter "odd 13-point f64 500x300x700"
  --side stencil --side c --python none --tune-seconds 0 --explain --json)
add_test(NAME ppbench-stencil-tuning COMMAND ppbench stencil --device tbb --shrink 10 --samples 1
  --filter "fused 5-point f64" --side c --side c-default --python none --tune-seconds 1 --explain)
add_test(NAME ppbench-algorithms COMMAND ppbench algorithms --device tbb --shrink 12 --samples 1
  --tune-seconds 0)
add_test(NAME ppbench-apps COMMAND ppbench apps --device tbb --filter pic --filter faster
  --shrink 14 --samples 1 --tune-seconds 0)
add_test(NAME ppbench-split COMMAND ppbench split --filter halves --filter all --shrink 12
  --samples 1 --tune-seconds 0)
set_tests_properties(ppbench-apps ppbench-split ppbench-results ppbench-placement ppbench-kernels
  ppbench-stencil ppbench-stencil-tuning ppbench-algorithms PROPERTIES
  ENVIRONMENT "PP_CACHE_DIR=${CMAKE_CURRENT_BINARY_DIR}/cache")
set_property(TEST ppbench-placement APPEND PROPERTY ENVIRONMENT "PP_DEVICE_MASK=opencl,webgpu")

add_test(NAME ppbench-list COMMAND ppbench --list)
set_tests_properties(ppbench-list PROPERTIES
  PASS_REGULAR_EXPRESSION
  "^stream\nlaunch\nmatvec\nplacement\nkernels\nstencil\nalgorithms\napps\nsplit\npython\nfront-end\n$")

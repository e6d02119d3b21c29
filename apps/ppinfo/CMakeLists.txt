find_package(nlohmann_json REQUIRED)
find_package(Threads REQUIRED)

# Kernels are compiled when ppinfo runs, so it carries their text.
set(sources "")
foreach(file bench.c bench.cl bench.cu bench.wgsl
             conformance.c conformance.cl conformance.cu conformance.wgsl)
  set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS kernels/${file})
  file(READ kernels/${file} text)
  string(APPEND sources "{\"${file}\", R\"embedded(${text})embedded\"},\n")
endforeach()
file(CONFIGURE OUTPUT kernels.inc CONTENT "@sources@" @ONLY)

# What the tests of particular plugins use too.
add_library(pp-conformance-base STATIC
  conformance/data.cpp conformance/loaded_plugin.cpp kernels.cpp)
target_include_directories(pp-conformance-base PRIVATE ${CMAKE_CURRENT_BINARY_DIR})
target_link_libraries(pp-conformance-base PUBLIC pp-apps-handles ${CMAKE_DL_LIBS})
target_compile_options(pp-conformance-base PRIVATE -O1)

set(untimed
  conformance/check.cpp
  conformance/core.cpp
  conformance/suite.cpp
  conformance/table.cpp
  conformance/worker.cpp
  # Checks run in this order.
  conformance/table_description.cpp
  conformance/table_memory.cpp
  conformance/table_kernels.cpp
  conformance/table_queues.cpp
  conformance/table_graphs.cpp
  conformance/core_launches.cpp
  conformance/core_arithmetic.cpp
  conformance/core_plans.cpp
  inventory.cpp
  json.cpp
  main.cpp
  text.cpp)
# Optimising these would cost more than it saves. The checks compute expected results, unfused.
set_source_files_properties(${untimed} PROPERTIES COMPILE_OPTIONS "-O0;-ffp-contract=off")
add_executable(ppinfo ${untimed} bench/bench.cpp bench/rig.cpp)
target_link_libraries(ppinfo PRIVATE
  pp-apps-common pp-conformance-base perfport::core nlohmann_json::nlohmann_json Threads::Threads)
install(TARGETS ppinfo COMPONENT tools)

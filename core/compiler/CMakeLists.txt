add_library(pp-ir STATIC
  ir/arithmetic.cpp
  ir/evaluate.cpp
  ir/expr.cpp
  ir/math.cpp
  ir/print.cpp
  ir/stmt.cpp
  ir/verify.cpp
  ir/walk.cpp)
target_include_directories(pp-ir PUBLIC ${CMAKE_CURRENT_SOURCE_DIR})
target_link_libraries(pp-ir PUBLIC perfport::abi)
# Constants are folded, and the reference runs, with C's unfused arithmetic.
target_compile_options(pp-ir PRIVATE -ffp-contract=off)

add_subdirectory(frontend)

add_library(pp-passes STATIC
  analysis/accesses.cpp
  analysis/dependence.cpp
  analysis/doubts.cpp
  analysis/facts.cpp
  analysis/form.cpp
  analysis/forward.cpp
  analysis/induction.cpp
  analysis/iterations.cpp
  analysis/liveness.cpp
  analysis/nest.cpp
  analysis/outline.cpp
  analysis/pointers.cpp
  analysis/polynomial.cpp
  analysis/promote.cpp
  analysis/propagate.cpp
  analysis/provable.cpp
  analysis/ranges.cpp
  analysis/reductions.cpp
  analysis/regions.cpp
  analysis/tallies.cpp
  analysis/typical.cpp
  fusion/cells.cpp
  fusion/chains.cpp
  fusion/derive.cpp
  fusion/legality.cpp
  fusion/merge.cpp
  schedule/band.cpp
  schedule/choose_cpu.cpp
  schedule/choose_groups.cpp
  schedule/collectives.cpp
  schedule/describe.cpp
  schedule/formula.cpp
  schedule/lockstep.cpp
  schedule/points.cpp
  schedule/privatise.cpp
  schedule/ranges.cpp
  schedule/recipe.cpp
  schedule/rivals.cpp
  schedule/rows.cpp
  schedule/schedule.cpp
  schedule/split.cpp
  schedule/strips.cpp
  schedule/survey.cpp
  schedule/widen.cpp
  emit/atomics.cpp
  emit/dialect.cpp
  emit/expressions.cpp
  emit/listing.cpp
  emit/prelude.cpp
  emit/statements.cpp
  emit/unit.cpp)
target_link_libraries(pp-passes PUBLIC pp-ir)

find_package(nlohmann_json 3.10 REQUIRED)

add_library(perfport-compiler SHARED
  api.cpp
  bundle/bundle.cpp
  bundle/foresee.cpp
  bundle/match.cpp
  exec/binaries.cpp
  exec/call.cpp
  exec/device_code.cpp
  exec/device_scalars.cpp
  exec/executable.cpp
  exec/explain.cpp
  exec/interpreter.cpp
  exec/kernel.cpp
  exec/launcher.cpp
  exec/launcher_derived.cpp
  exec/memory.cpp
  exec/module.cpp
  exec/outlook.cpp
  exec/recorder.cpp
  exec/replay.cpp
  exec/replay_cycle.cpp
  exec/replay_queue.cpp
  exec/report.cpp)
add_library(perfport::compiler ALIAS perfport-compiler)
set_target_properties(perfport-compiler PROPERTIES
  EXPORT_NAME compiler
  SOVERSION 1
  LINK_DEPENDS ${PROJECT_SOURCE_DIR}/core/exports.map)
target_compile_definitions(perfport-compiler PRIVATE PP_VERSION="${PROJECT_VERSION}")
target_link_libraries(perfport-compiler
  PUBLIC perfport::core
  PRIVATE pp-frontend pp-passes nlohmann_json::nlohmann_json)
target_include_directories(perfport-compiler SYSTEM PRIVATE ${PP_XXHASH_INCLUDE_DIR})
set_source_files_properties(bundle/bundle.cpp PROPERTIES COMPILE_OPTIONS -Os)
target_link_options(perfport-compiler PRIVATE
  LINKER:--version-script=${PROJECT_SOURCE_DIR}/core/exports.map)

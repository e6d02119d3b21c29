find_package(Boost 1.74 REQUIRED CONFIG)
find_package(nlohmann_json 3.10 REQUIRED)
find_package(Threads REQUIRED)
find_path(PP_SPDLOG_INCLUDE_DIR spdlog/logger.h REQUIRED)
find_path(PP_XXHASH_INCLUDE_DIR xxhash.h REQUIRED)

# Everything behind the C API. Its dependencies are used header-only, so the library can be copied
# to a machine that lacks them.
add_library(pp-runtime STATIC
  context.cpp
  device/channel.cpp
  device/copiers.cpp
  device/device.cpp
  device/memory_pool.cpp
  device/queues.cpp
  device/transfer.cpp
  discovery/discovery.cpp
  discovery/loader.cpp
  discovery/mask.cpp
  discovery/probe.cpp
  discovery/probe_cache.cpp
  discovery/ranking.cpp
  discovery/record.cpp
  discovery/start.cpp
  kernel/kernel.cpp
  kernel/launch.cpp
  kernel/plan.cpp
  kernel/plan_runner.cpp
  kernel/program.cpp
  kernel/verdict.cpp
  memory/buffer.cpp
  memory/coherence.cpp
  memory/hazards.cpp
  memory/host_memory.cpp
  memory/loans.cpp
  memory/range_set.cpp
  memory/residency.cpp
  support/disk_cache.cpp
  support/error.cpp
  support/log.cpp
  support/process.cpp)
target_include_directories(pp-runtime PUBLIC ${CMAKE_CURRENT_SOURCE_DIR})
target_include_directories(pp-runtime SYSTEM PRIVATE
  ${PP_SPDLOG_INCLUDE_DIR} ${PP_XXHASH_INCLUDE_DIR})
target_compile_definitions(pp-runtime PUBLIC PP_VERSION="${PROJECT_VERSION}")
target_compile_options(pp-runtime PRIVATE -ffunction-sections -fdata-sections)
target_link_libraries(pp-runtime
  PUBLIC perfport::abi
  PRIVATE Boost::headers nlohmann_json::nlohmann_json Threads::Threads ${CMAKE_DL_LIBS})
set_source_files_properties(discovery/loader.cpp PROPERTIES
  COMPILE_DEFINITIONS BOOST_DLL_USE_STD_FS)
set_source_files_properties(discovery/record.cpp PROPERTIES COMPILE_OPTIONS -Os)
set_source_files_properties(support/log.cpp PROPERTIES
  COMPILE_DEFINITIONS "FMT_HEADER_ONLY;SPDLOG_FMT_EXTERNAL"
  COMPILE_OPTIONS -Os)

add_executable(pp-probe discovery/probe_main.cpp)
set_target_properties(pp-probe PROPERTIES
  RUNTIME_OUTPUT_DIRECTORY ${CMAKE_LIBRARY_OUTPUT_DIRECTORY}/perfport)
target_link_libraries(pp-probe PRIVATE pp-runtime)
target_link_options(pp-probe PRIVATE LINKER:--gc-sections)

add_library(perfport SHARED api.cpp)
add_library(perfport::core ALIAS perfport)
add_dependencies(perfport pp-probe)
set_target_properties(perfport PROPERTIES
  EXPORT_NAME core
  SOVERSION 1
  LINK_DEPENDS ${PROJECT_SOURCE_DIR}/core/exports.map)
target_link_libraries(perfport PUBLIC perfport::abi PRIVATE pp-runtime)
# Plugins keep pointers into the library for the life of the process, hence nodelete.
target_link_options(perfport PRIVATE
  LINKER:--version-script=${PROJECT_SOURCE_DIR}/core/exports.map
  LINKER:--gc-sections
  LINKER:-z,nodelete)

add_subdirectory(ahead)
add_subdirectory(interop)
add_subdirectory(observe)
add_subdirectory(placement)
add_subdirectory(replay)
add_subdirectory(split)
add_subdirectory(tuning)

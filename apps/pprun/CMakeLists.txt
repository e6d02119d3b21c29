find_package(Boost 1.74 REQUIRED CONFIG)
find_package(nlohmann_json REQUIRED)
find_package(Threads REQUIRED)
find_path(STB_INCLUDE_DIR stb_image.h PATH_SUFFIXES stb REQUIRED)

add_library(pp-run STATIC
  arguments.cpp
  array.cpp
  calls.cpp
  crew.cpp
  element.cpp
  generated.cpp
  npy.cpp
  npy_header.cpp
  number.cpp
  outputs.cpp
  picture.cpp
  printing.cpp
  progress.cpp
  record.cpp
  run.cpp
  stb.c
  summary.cpp
  tune.cpp
  variables.cpp
  verification.cpp)
target_include_directories(pp-run SYSTEM PRIVATE ${STB_INCLUDE_DIR})
target_link_libraries(pp-run
  PUBLIC pp-apps-common perfport::compiler perfport::core
  PRIVATE pp-report Boost::headers nlohmann_json::nlohmann_json Threads::Threads)
# Third-party code, whose PNG writer shifts into the sign bit.
set_source_files_properties(stb.c PROPERTIES COMPILE_OPTIONS "-w;-fno-sanitize=shift")
add_executable(pprun main.cpp)
target_link_libraries(pprun PRIVATE pp-run)
install(TARGETS pprun RUNTIME DESTINATION bin COMPONENT tools)

if(TARGET perfport::mpi)
  add_executable(pprun-mpi mpi_crew.cpp mpi_main.cpp)
  target_link_libraries(pprun-mpi PRIVATE pp-run perfport::mpi MPI::MPI_CXX)
  install(TARGETS pprun-mpi RUNTIME DESTINATION bin COMPONENT mpi-tools)
endif()

find_package(Boost 1.74 REQUIRED CONFIG)
find_package(nlohmann_json REQUIRED)
find_package(Threads REQUIRED)
find_path(STB_INCLUDE_DIR stb_image.h PATH_SUFFIXES stb REQUIRED)

add_subdirectory(page)

add_executable(pprun
  arguments.cpp
  array.cpp
  calls.cpp
  element.cpp
  explanation.cpp
  generated.cpp
  main.cpp
  npy.cpp
  npy_header.cpp
  number.cpp
  outputs.cpp
  picture.cpp
  printing.cpp
  progress.cpp
  record.cpp
  stb.c
  summary.cpp
  tune.cpp
  variables.cpp
  verification.cpp)
target_include_directories(pprun SYSTEM PRIVATE ${STB_INCLUDE_DIR})
target_link_libraries(pprun PRIVATE
  pp-page pp-apps-common perfport::compiler perfport::core
  Boost::headers nlohmann_json::nlohmann_json Threads::Threads)
# Third-party code, whose PNG writer shifts into the sign bit.
set_source_files_properties(stb.c PROPERTIES COMPILE_OPTIONS "-w;-fno-sanitize=shift")
install(TARGETS pprun RUNTIME DESTINATION bin COMPONENT tools)

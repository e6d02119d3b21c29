# Headers are included as "common/handles.hpp".
add_library(pp-apps-handles INTERFACE)
target_include_directories(pp-apps-handles INTERFACE ${CMAKE_CURRENT_SOURCE_DIR}/..)
target_link_libraries(pp-apps-handles INTERFACE perfport::abi)

find_package(CLI11 REQUIRED)
add_library(pp-apps-common STATIC command_line.cpp file.cpp table.cpp tool.cpp units.cpp)
target_link_libraries(pp-apps-common PUBLIC pp-apps-handles PRIVATE CLI11::CLI11)
target_compile_definitions(pp-apps-common PRIVATE PP_RELEASE="${PROJECT_VERSION}")

# Headers are included as "common/handles.hpp".
add_library(pp-apps-handles INTERFACE)
target_include_directories(pp-apps-handles INTERFACE ${CMAKE_CURRENT_SOURCE_DIR}/..)
target_link_libraries(pp-apps-handles INTERFACE perfport::abi)

add_library(perfport-abi INTERFACE)
add_library(perfport::abi ALIAS perfport-abi)
set_target_properties(perfport-abi PROPERTIES EXPORT_NAME abi)
target_include_directories(perfport-abi INTERFACE
  $<BUILD_INTERFACE:${CMAKE_CURRENT_SOURCE_DIR}/include>
  $<INSTALL_INTERFACE:include>)

install(TARGETS perfport-abi EXPORT perfport)
install(DIRECTORY include/ DESTINATION include COMPONENT dev)
install(FILES perfport-config.cmake DESTINATION lib/cmake/perfport COMPONENT dev)

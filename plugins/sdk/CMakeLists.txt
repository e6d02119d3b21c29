include(add-plugin.cmake)
_perfport_add_plugin_base()
target_include_directories(pp-plugin-sdk PUBLIC include)

# The module finds the base's files in ../sdk, both here and where it is installed.
file(GLOB base CONFIGURE_DEPENDS *.cpp *.hpp)
install(FILES add-plugin.cmake DESTINATION lib/cmake/perfport/modules COMPONENT dev)
install(FILES ${base} exports.map DESTINATION lib/cmake/perfport/sdk COMPONENT dev)
install(DIRECTORY include/ DESTINATION include COMPONENT dev)
install(DIRECTORY skeleton DESTINATION share/perfport COMPONENT dev)

add_executable(ppcc functions.cpp main.cpp outputs.cpp)
add_executable(perfport::ppcc ALIAS ppcc)
target_link_libraries(ppcc PRIVATE pp-apps-common perfport::compiler perfport::core)
install(TARGETS ppcc EXPORT perfport-tools COMPONENT tools)

add_executable(ppcc main.cpp)
target_link_libraries(ppcc PRIVATE pp-apps-common perfport::compiler perfport::core)
install(TARGETS ppcc)

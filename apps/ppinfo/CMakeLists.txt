find_package(nlohmann_json REQUIRED)
add_executable(ppinfo main.cpp)
target_link_libraries(ppinfo PRIVATE pp-apps-common perfport::core nlohmann_json::nlohmann_json)
install(TARGETS ppinfo)

set(sources device_lists.cpp windows.cpp ../device/peers.cpp ../memory/peer_copies.cpp)
target_sources(pp-runtime PRIVATE ${sources})
target_sources(perfport PRIVATE api.cpp)
set_source_files_properties(api.cpp ${sources}
  TARGET_DIRECTORY pp-runtime PROPERTIES COMPILE_OPTIONS -Os)

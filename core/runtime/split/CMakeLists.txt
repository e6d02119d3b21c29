target_sources(pp-runtime PRIVATE device_lists.cpp ../memory/peer_copies.cpp peers.cpp windows.cpp)
target_sources(perfport PRIVATE api.cpp)
set_source_files_properties(api.cpp device_lists.cpp ../memory/peer_copies.cpp peers.cpp windows.cpp
  TARGET_DIRECTORY pp-runtime PROPERTIES COMPILE_OPTIONS -Os)

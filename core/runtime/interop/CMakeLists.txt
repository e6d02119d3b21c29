target_sources(pp-runtime PRIVATE foreign.cpp sharing.cpp)
target_sources(perfport PRIVATE api.cpp)

target_sources(perfport PRIVATE api.cpp)

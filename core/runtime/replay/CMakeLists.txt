target_sources(pp-runtime PRIVATE graphs.cpp loop.cpp stretch.cpp tape.cpp)
target_sources(perfport PRIVATE api.cpp)

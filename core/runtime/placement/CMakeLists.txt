target_sources(pp-runtime PRIVATE estimate.cpp hooks.cpp placer.cpp)
target_sources(perfport PRIVATE api.cpp)

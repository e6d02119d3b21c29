target_sources(pp-runtime PRIVATE observers.cpp timer.cpp)
target_sources(perfport PRIVATE api.cpp)

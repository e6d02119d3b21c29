target_sources(pp-runtime PRIVATE targets.cpp)
target_sources(perfport PRIVATE api.cpp)

set(cold contest.cpp ledger.cpp lineup.cpp race.cpp tuners.cpp workshop.cpp)
target_sources(pp-runtime PRIVATE tuner.cpp ${cold})
target_sources(perfport PRIVATE api.cpp)
set_source_files_properties(api.cpp ${cold}
  TARGET_DIRECTORY pp-runtime PROPERTIES COMPILE_OPTIONS -Os)

set(tbb ${PROJECT_SOURCE_DIR}/plugins/tbb)
perfport_add_plugin(paced
  SOURCES paced/plugin.cpp paced/queue.cpp
    ${tbb}/compiler.cpp ${tbb}/module.cpp ${tbb}/process.cpp ${tbb}/target.cpp
  LIBRARIES ${CMAKE_DL_LIBS}
  OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/tests/paced)
target_include_directories(pp-plugin-paced PRIVATE ${tbb})
target_compile_options(pp-plugin-paced PRIVATE -O0)

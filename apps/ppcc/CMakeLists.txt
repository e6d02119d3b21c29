add_executable(ppcc c_text.cpp embedding.cpp functions.cpp header.cpp main.cpp outputs.cpp
  records.cpp spelling.cpp variables.cpp verdicts.cpp)
add_executable(perfport::ppcc ALIAS ppcc)
target_link_libraries(ppcc PRIVATE pp-apps-common perfport::compiler perfport::core)
# It only assembles text, which is slow to optimise and takes no time to run.
set_source_files_properties(header.cpp main.cpp records.cpp spelling.cpp variables.cpp
  PROPERTIES COMPILE_OPTIONS -O0)
install(TARGETS ppcc EXPORT perfport-tools COMPONENT tools)

include(add-kernels.cmake)
install(FILES add-kernels.cmake DESTINATION lib/cmake/perfport/modules COMPONENT dev)

add_subdirectory(sdk)
add_subdirectory(cuda)
add_subdirectory(hip)
add_subdirectory(opencl)
add_subdirectory(tbb)

# As source, so that a plugin built elsewhere compiles it with its own C++ compiler.
install(DIRECTORY sdk/ DESTINATION lib/cmake/perfport/plugin-sdk)

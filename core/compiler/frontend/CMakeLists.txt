find_package(Boost 1.74 CONFIG REQUIRED COMPONENTS wave filesystem thread)

file(GLOB sources CONFIGURE_DEPENDS *.cpp)
add_library(pp-frontend STATIC ${sources})
target_link_libraries(pp-frontend PUBLIC pp-ir PRIVATE Boost::wave Boost::filesystem Boost::thread)
# Most of Wave's time goes to its prebuilt library, and optimising the rest is slow.
set_source_files_properties(preprocess.cpp PROPERTIES COMPILE_OPTIONS -O1)

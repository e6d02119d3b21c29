# The algorithms are part of libperfport-compiler, which prints their portable kernels.
file(GLOB kernels CONFIGURE_DEPENDS kernels/*.c)
set(kernel_files "")
foreach(file IN LISTS kernels)
  set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS ${file})
  cmake_path(GET file FILENAME name)
  file(READ ${file} text)
  string(APPEND kernel_files "{\"${name}\", R\"kernel(${text})kernel\"},\n")
endforeach()
file(CONFIGURE OUTPUT kernel_files.inc CONTENT "@kernel_files@" @ONLY)

file(GLOB sources CONFIGURE_DEPENDS *.cpp)
add_library(pp-algorithms OBJECT ${sources})
target_include_directories(pp-algorithms PRIVATE ${CMAKE_CURRENT_BINARY_DIR})
target_link_libraries(pp-algorithms PRIVATE pp-ir perfport::core)
# The reference runs with C's unfused arithmetic.
target_compile_options(pp-algorithms PRIVATE -ffp-contract=off)
target_sources(perfport-compiler PRIVATE $<TARGET_OBJECTS:pp-algorithms>)
target_link_libraries(perfport-compiler PRIVATE ${CMAKE_DL_LIBS})

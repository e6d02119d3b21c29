if(NOT MPI_FOUND)
  message(STATUS "MPI: left out, since none was found (install libopenmpi-dev)")
  return()
endif()
find_package(Threads REQUIRED)

# Debian's MPI is found through links in a private folder, which must not become a RUNPATH.
foreach(target IN ITEMS MPI::MPI_C MPI::MPI_CXX)
  get_property(links TARGET ${target} PROPERTY INTERFACE_LINK_LIBRARIES)
  set_property(TARGET ${target} PROPERTY INTERFACE_LINK_LIBRARIES "")
  foreach(link IN LISTS links)
    if(IS_ABSOLUTE "${link}")
      file(REAL_PATH "${link}" link)
    endif()
    set_property(TARGET ${target} APPEND PROPERTY INTERFACE_LINK_LIBRARIES "${link}")
  endforeach()
endforeach()

add_library(perfport-mpi SHARED api.cpp courier.cpp devices.cpp layouts.cpp wire.cpp)
add_library(perfport::mpi ALIAS perfport-mpi)
set_target_properties(perfport-mpi PROPERTIES
  SOVERSION 1
  LINK_DEPENDS ${PROJECT_SOURCE_DIR}/core/exports.map)
target_link_libraries(perfport-mpi
  PUBLIC perfport::compiler
  PRIVATE MPI::MPI_CXX Threads::Threads ${CMAKE_DL_LIBS})
target_link_options(perfport-mpi PRIVATE
  LINKER:--version-script=${PROJECT_SOURCE_DIR}/core/exports.map)

configure_file(${PROJECT_SOURCE_DIR}/packaging/pkgconfig/perfport-mpi.pc.in perfport-mpi.pc @ONLY)
install(TARGETS perfport-mpi
  LIBRARY DESTINATION lib COMPONENT mpi NAMELINK_COMPONENT mpi-dev)
install(FILES ${CMAKE_CURRENT_BINARY_DIR}/perfport-mpi.pc
  DESTINATION lib/pkgconfig COMPONENT mpi-dev)
install(FILES perfport-mpi.cmake DESTINATION lib/cmake/perfport COMPONENT mpi-dev)

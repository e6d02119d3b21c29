if(NOT TARGET perfport::mpi)
  add_library(perfport::mpi SHARED IMPORTED)
  cmake_path(SET _perfport_mpi NORMALIZE "${CMAKE_CURRENT_LIST_DIR}/../../libperfport-mpi.so.1")
  set_target_properties(perfport::mpi PROPERTIES
    IMPORTED_LOCATION "${_perfport_mpi}"
    INTERFACE_LINK_LIBRARIES perfport::compiler)
  unset(_perfport_mpi)
endif()

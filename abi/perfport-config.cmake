# find_package(perfport) gives:
#   perfport::abi       the headers alone, which is all that a plugin needs
#   perfport::core      libperfport
#   perfport::compiler  libperfport-compiler
#   perfport::mpi       libperfport-mpi, where that is installed
#   perfport::ppcc      the command, where the tools are installed
# and the functions of modules/.
include(${CMAKE_CURRENT_LIST_DIR}/perfport-targets.cmake)
include(${CMAKE_CURRENT_LIST_DIR}/perfport-mpi.cmake OPTIONAL)
include(${CMAKE_CURRENT_LIST_DIR}/perfport-tools.cmake OPTIONAL)

# A glob would read [, * and ? in the prefix as patterns.
string(REGEX REPLACE "([[*?])" "[\\1]" _perfport_folder "${CMAKE_CURRENT_LIST_DIR}")
file(GLOB _perfport_modules "${_perfport_folder}/modules/*.cmake")
foreach(_perfport_module IN LISTS _perfport_modules)
  include(${_perfport_module})
endforeach()
unset(_perfport_folder)
unset(_perfport_modules)

# find_package(perfport) gives:
#   perfport::abi       the headers alone, which is all that a plugin needs
#   perfport::core      libperfport
#   perfport::compiler  libperfport-compiler
include(${CMAKE_CURRENT_LIST_DIR}/perfport-targets.cmake)

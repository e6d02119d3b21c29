# How other builds find an installed perfport. The scripts beside this file make the packages.
include(CMakePackageConfigHelpers)
write_basic_package_version_file(perfport-config-version.cmake COMPATIBILITY AnyNewerVersion)
install(FILES ${CMAKE_CURRENT_BINARY_DIR}/perfport-config-version.cmake
  DESTINATION lib/cmake/perfport COMPONENT dev)
install(EXPORT perfport NAMESPACE perfport:: FILE perfport-targets.cmake
  DESTINATION lib/cmake/perfport COMPONENT dev)
if(TARGET perfport::ppcc)
  install(EXPORT perfport-tools NAMESPACE perfport:: DESTINATION lib/cmake/perfport COMPONENT tools)
endif()

foreach(file IN ITEMS perfport.pc perfport-compiler.pc)
  configure_file(pkgconfig/${file}.in ${file} @ONLY)
  install(FILES ${CMAKE_CURRENT_BINARY_DIR}/${file} DESTINATION lib/pkgconfig COMPONENT dev)
endforeach()

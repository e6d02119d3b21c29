add_library(pp-plugin-sdk STATIC host.cpp table.cpp)
add_library(perfport::plugin-sdk ALIAS pp-plugin-sdk)
target_include_directories(pp-plugin-sdk PUBLIC include)
target_compile_features(pp-plugin-sdk PUBLIC cxx_std_20)
target_link_libraries(pp-plugin-sdk PUBLIC perfport::abi)
set_target_properties(pp-plugin-sdk PROPERTIES
  POSITION_INDEPENDENT_CODE ON
  CXX_VISIBILITY_PRESET hidden)

# Builds the target pp-plugin-NAME as lib/perfport/plugins/NAME.so, and installs it there.
function(pp_add_plugin name)
  cmake_parse_arguments(ARG "" "" "SOURCES;LIBRARIES" ${ARGN})
  set(target pp-plugin-${name})
  set(exports ${CMAKE_CURRENT_FUNCTION_LIST_DIR}/exports.map)
  if(NOT CMAKE_LIBRARY_OUTPUT_DIRECTORY)
    set(CMAKE_LIBRARY_OUTPUT_DIRECTORY ${CMAKE_BINARY_DIR}/lib)
  endif()
  add_library(${target} MODULE ${ARG_SOURCES})
  target_link_libraries(${target} PRIVATE perfport::plugin-sdk ${ARG_LIBRARIES})
  # Drivers leave threads behind, so unloading a plugin is never safe.
  target_link_options(${target} PRIVATE LINKER:--version-script=${exports} LINKER:-z,nodelete)
  set_target_properties(${target} PROPERTIES
    PREFIX ""
    OUTPUT_NAME ${name}
    LIBRARY_OUTPUT_DIRECTORY ${CMAKE_LIBRARY_OUTPUT_DIRECTORY}/perfport/plugins
    LINK_DEPENDS ${exports}
    CXX_VISIBILITY_PRESET hidden
    INSTALL_RPATH "$ORIGIN/../.."
    INSTALL_RPATH_USE_LINK_PATH ON
    BUILD_WITH_INSTALL_RPATH ON) # A build RPATH would be padded with the current directory.
  install(TARGETS ${target} LIBRARY DESTINATION lib/perfport/plugins)
  message(STATUS "Plugin ${name}: enabled")
endfunction()
